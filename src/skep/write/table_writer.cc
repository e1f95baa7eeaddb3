#include "skep/write/table_writer.h"
