#pragma once

#include <cstdint>

// Field numbers in the messages at the end of an ORC file.
namespace skep::orc_field {

inline constexpr int kTailPostscript = 1;
inline constexpr int kTailFooter = 2;

inline constexpr int kPostscriptFooterLength = 1;
inline constexpr int kPostscriptCompression = 2;
inline constexpr int kPostscriptChunkSize = 3;
inline constexpr int kPostscriptMetadataLength = 5;

inline constexpr int kFooterContentLength = 2;
inline constexpr int kFooterStripes = 3;
inline constexpr int kFooterRows = 6;
inline constexpr int kFooterStatistics = 7;
inline constexpr int kFooterCalendar = 11;
inline constexpr std::uint64_t kHybridCalendar = 1;
inline constexpr std::uint64_t kProlepticCalendar = 2;

inline constexpr int kStripeOffset = 1;
inline constexpr int kMetadataStripes = 1;
inline constexpr int kStripeStatisticsColumns = 1;

}  // namespace skep::orc_field
