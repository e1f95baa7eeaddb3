#pragma once

#include <cstdint>
#include <span>

#include "skep/base/result.h"
#include "skep/base/thread_pool.h"
#include "skep/format/orc/stripe_joiner.h"
#include "skep/merge/orc/source.h"

// Stripes are rewritten stream by stream, and not by liborc's reader and writer, for two reasons.
//
// It is twice as fast. On one thread, 200 Snappy files with 990,000 of the benchmark's events take
// the whole of `skep compact` 0.37 s of CPU. Handing their batches from liborc 2.3's RowReader to
// its Writer takes 0.73 s, for a file 1% larger.
//
// And that loop changes times, which it decodes in the stripe's zone and encodes again in GMT. Of a
// file that Spark wrote in Los Angeles, Spark then reads 1969-12-31 23:59:59.5 a second later.
namespace skep::orc_merge {

// Makes one stripe of all the rows of `stripes`, which are one or more of one group of files and
// one time zone, with their bytes. It has no statistics unless all of them do. Works on as many
// columns at once as `pool` has idle threads, each with up to `dictionary_bytes` for a dictionary.
Result<OrcStripe> RewriteStripes(std::span<const SourceStripe> stripes, const Chunking& chunking,
                                 std::uint64_t dictionary_bytes, ThreadPool& pool);

// For a joiner that gets the statistics of the whole file from elsewhere.
Result<void> AddRewritten(const OrcStripe& stripe, StripeJoiner& joiner);

}  // namespace skep::orc_merge
