#include <atomic>
#include <thread>

#include <gtest/gtest.h>

#include "skep/storage/files.h"
#include "skep/storage/local_store.h"
#include "skep/storage/path.h"
#include "support/memory_store.h"
#include "support/results.h"
#include "support/scratch.h"

namespace skep {
namespace {

// What the commit protocol relies on, checked on the real storage and on the simulated one.
class StoreContract : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    store_ = GetParam() == "local" ? MakeLocalStore() : std::make_shared<MemoryStore>();
    ASSERT_OK(MakeDirectories(*store_, scratch_.path()));
  }

  std::string At(std::string_view name) const { return JoinPath(scratch_.path(), name); }

  ScratchDirectory scratch_;
  std::shared_ptr<Store> store_;
};

TEST_P(StoreContract, NothingReplacesAFile) {
  Must(WriteFile(*store_, At("a"), "first"));
  Must(WriteFile(*store_, At("b"), "second"));
  EXPECT_TRUE(FailsWith(store_->Create(At("a")), ErrorCode::kAlreadyExists));
  EXPECT_TRUE(FailsWith(store_->Rename(At("b"), At("a")), ErrorCode::kAlreadyExists));
  EXPECT_TRUE(FailsWith(store_->MakeDirectory(At("a"), {}), ErrorCode::kAlreadyExists));
  EXPECT_EQ(Must(ReadFile(*store_, At("a"))), "first");
  EXPECT_EQ(Must(ReadFile(*store_, At("b"))), "second");
}

TEST_P(StoreContract, NothingMakesAMissingParent) {
  Must(WriteFile(*store_, At("a"), "x"));
  EXPECT_TRUE(FailsWith(store_->Create(At("gone/a")), ErrorCode::kNotFound));
  EXPECT_TRUE(FailsWith(store_->Stage(At("gone/a"), At("b")), ErrorCode::kNotFound));
  EXPECT_TRUE(FailsWith(store_->MakeDirectory(At("gone/a"), {}), ErrorCode::kNotFound));
  EXPECT_TRUE(FailsWith(store_->Rename(At("a"), At("gone/a")), ErrorCode::kNotFound));
  EXPECT_TRUE(FailsWith(store_->Rename(At("gone"), At("b")), ErrorCode::kNotFound));
}

TEST_P(StoreContract, IdentitySurvivesARenameButNotARewrite) {
  const FileIdentity written = Must(WriteFile(*store_, At("a"), "x"));
  ASSERT_OK(store_->Rename(At("a"), At("b")));
  EXPECT_EQ(Must(store_->Stat(At("b"))).identity, written);
  Must(WriteFile(*store_, At("a"), "x"));
  EXPECT_NE(Must(store_->Stat(At("a"))).identity, written);
}

TEST_P(StoreContract, ListsEveryNameInOrderAsItWasGiven) {
  const std::vector<std::string> names = {".hidden", "100%", "a b", "a+b;c", "x=y", "中文"};
  for (const std::string& name : names) Must(WriteFile(*store_, At(name), name));
  std::vector<std::string> listed;
  for (const FileInfo& file : Must(store_->List(scratch_.path()))) listed.push_back(file.name);
  EXPECT_EQ(listed, names);
}

TEST_P(StoreContract, DeletesOnlyEmptyDirectories) {
  ASSERT_OK(MakeDirectories(*store_, At("d/e")));
  Must(WriteFile(*store_, At("d/e/f"), "x"));
  EXPECT_TRUE(FailsWith(store_->DeleteDirectory(At("d")), ErrorCode::kAlreadyExists));
  ASSERT_OK(DeleteTree(*store_, At("d")));
  EXPECT_TRUE(FailsWith(store_->Stat(At("d")), ErrorCode::kNotFound));
}

TEST_P(StoreContract, EachValueOfAPointerIsSwappedOnce) {
  constexpr int kSwaps = 300;
  ASSERT_OK(store_->CreatePointer(scratch_.path(), "0"));
  std::atomic<int> wins = 0;
  const auto race = [&] {
    for (int from = 0; from < kSwaps; ++from) {
      const auto swapped =
          store_->SwapPointer(scratch_.path(), std::to_string(from), std::to_string(from + 1));
      EXPECT_TRUE(swapped || swapped.Is(ErrorCode::kConflict));
      wins += swapped ? 1 : 0;
    }
  };
  {
    const std::jthread rival(race);
    race();
  }
  EXPECT_EQ(wins, kSwaps);
  EXPECT_EQ(Must(store_->ReadPointer(scratch_.path())), std::to_string(kSwaps));
}

INSTANTIATE_TEST_SUITE_P(Stores, StoreContract, testing::Values("local", "memory"),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace skep
