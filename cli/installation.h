#pragma once

namespace skep::cli {

// Points the libraries at the data that is installed beside the program, wherever that lies now.
// They take such paths only from the environment; a variable that is already set is kept. Call it
// before the first thread starts.
void UseInstalledFiles();

}  // namespace skep::cli
