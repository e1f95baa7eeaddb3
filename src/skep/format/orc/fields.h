#pragma once

#include <cstdint>

// Field numbers, and values of enumerations, in an ORC file's footers and indexes.
namespace skep::orc_field {

inline constexpr int kTailPostscript = 1;
inline constexpr int kTailFooter = 2;
inline constexpr int kTailFileLength = 3;
inline constexpr int kTailPostscriptLength = 4;

inline constexpr int kPostscriptFooterLength = 1;
inline constexpr int kPostscriptCompression = 2;
inline constexpr int kPostscriptChunkSize = 3;
inline constexpr int kPostscriptVersion = 4;
inline constexpr int kPostscriptMetadataLength = 5;
inline constexpr int kPostscriptWriterVersion = 6;
inline constexpr int kPostscriptEncryptedStatisticsLength = 7;
inline constexpr int kPostscriptMagic = 8000;

inline constexpr int kFooterHeaderLength = 1;
inline constexpr int kFooterContentLength = 2;
inline constexpr int kFooterStripes = 3;
inline constexpr int kFooterTypes = 4;
inline constexpr int kFooterUserMetadata = 5;
inline constexpr int kFooterRows = 6;
inline constexpr int kFooterStatistics = 7;
inline constexpr int kFooterStride = 8;
inline constexpr int kFooterWriter = 9;
inline constexpr int kFooterEncryption = 10;
inline constexpr int kFooterCalendar = 11;
inline constexpr int kFooterSoftwareVersion = 12;
inline constexpr std::uint64_t kCppWriter = 1;
inline constexpr std::uint64_t kHybridCalendar = 1;
inline constexpr std::uint64_t kProlepticCalendar = 2;

inline constexpr int kTypeKind = 1;
inline constexpr int kTypeChildren = 2;
inline constexpr int kTypeFieldNames = 3;
inline constexpr int kTypeScale = 6;

inline constexpr int kUserMetadataName = 1;
inline constexpr int kUserMetadataValue = 2;

inline constexpr int kStripeOffset = 1;
inline constexpr int kStripeIndexLength = 2;
inline constexpr int kStripeDataLength = 3;
inline constexpr int kStripeFooterLength = 4;
inline constexpr int kStripeRows = 5;

inline constexpr int kMetadataStripes = 1;
inline constexpr int kStripeStatisticsColumns = 1;

inline constexpr int kStripeFooterStreams = 1;
inline constexpr int kStripeFooterEncodings = 2;
inline constexpr int kStripeFooterZone = 3;

inline constexpr int kEncodingKind = 1;
inline constexpr int kEncodingDictionarySize = 2;
inline constexpr int kEncodingBloomHash = 3;
inline constexpr std::uint64_t kDirect = 0;
inline constexpr std::uint64_t kDictionary = 1;
inline constexpr std::uint64_t kDirectV2 = 2;
inline constexpr std::uint64_t kDictionaryV2 = 3;

inline constexpr int kStreamKind = 1;
inline constexpr int kStreamColumn = 2;
inline constexpr int kStreamLength = 3;
inline constexpr std::uint64_t kPresentStream = 0;
inline constexpr std::uint64_t kDataStream = 1;
inline constexpr std::uint64_t kLengthStream = 2;
inline constexpr std::uint64_t kDictionaryStream = 3;
inline constexpr std::uint64_t kSecondaryStream = 5;
inline constexpr std::uint64_t kIndexStream = 6;
inline constexpr std::uint64_t kBloomStream = 7;
inline constexpr std::uint64_t kUtf8BloomStream = 8;

inline constexpr int kIndexEntries = 1;
inline constexpr int kEntryPositions = 1;
inline constexpr int kEntryStatistics = 2;

inline constexpr int kBloomFilters = 1;
inline constexpr int kBloomHashes = 1;
inline constexpr int kBloomWords = 2;
inline constexpr int kBloomBytes = 3;

}  // namespace skep::orc_field
