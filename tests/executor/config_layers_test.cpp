#include "executor/fixtures.h"
#include "executor/standalone_config.h"

namespace livepool::test {
namespace {

using enum ChangeSource;
using ::testing::Not;
using How = Ending::How;

struct Layers : ::testing::Test {
  ChangeResult request(ConfigChange change) {
    change.source = http;
    return pool.store.change(change);
  }
  /// Returns the revision.
  std::uint64_t patch(const PoolConfig& set, std::optional<Duration> time = {}) {
    return request({.set = set, .revertAfter = time}).entry.revision;
  }
  void fromCode(const PoolConfig& set) { pool.store.change({.set = set}); }
  ChangeResult save(ChangeSource source, const PoolConfig& section, const char* name = "") {
    return pool.store.change(StandaloneConfig::document(source, section, name));
  }
  std::string refusalOf(const std::function<void()>& change) {
    const std::uint64_t before = pool.store.status().revision;
    std::string message = messageOf<InvalidConfig>(change);
    EXPECT_EQ(pool.store.status().revision, before);
    return message;
  }

  int capacity() const { return pool.inForce().queueCapacity; }
  std::pair<int, int> sizes() const {
    return {pool.inForce().corePoolSize, pool.inForce().maximumPoolSize};
  }

  bool vetoesAll = false;
  StandaloneConfig pool{{.validate = [this](const ResolvedConfig&) {
    if (vetoesAll) throw InvalidConfig("the program is busy");
  }}};
};

auto ending(std::uint64_t revision, How how, const PoolConfig& fields) {
  return ::testing::FieldsAre(revision, how, fields);
}

TEST_F(Layers, AFieldGoesBackToAnEarlierTemporaryValueThatIsStillDue) {
  patch({.queueCapacity = 5000}, 8h);
  patch({.queueCapacity = 1024}, 1min);
  pool.advance(1min - 1ns);
  EXPECT_EQ(capacity(), 1024);
  pool.advance(1ns);
  EXPECT_EQ(capacity(), 5000);
  pool.advance(8h - 1min);
  EXPECT_EQ(capacity(), 1024);
  EXPECT_FALSE(pool.store.status().revertAt);
}

TEST_F(Layers, ALongerChangeReplacesTheFieldsThatItOutlasts) {
  const auto first = patch({.keepAlive = 5s, .queueCapacity = 5000}, 1min);
  EXPECT_THAT(request({.set = {.queueCapacity = 5000}, .revertAfter = 1h}).entry.ends,
              ElementsAre(ending(first, How::replaced, {.queueCapacity = 5000})));
  pool.advance(1min);
  EXPECT_EQ(pool.inForce().keepAlive, 60s);
  EXPECT_EQ(capacity(), 5000);
  EXPECT_EQ(request({.set = {.queueCapacity = 5000}, .revertAfter = 1s}).outcome,
            ChangeResult::Outcome::unchanged);
}

TEST_F(Layers, AChangeThatReliesOnATemporaryOneIsToldHowLongItCanLast) {
  const auto roomy = patch({.corePoolSize = 16, .maximumPoolSize = 16}, 10min);
  pool.advance(1min);
  for (const std::optional<Duration> time : {std::optional<Duration>(), {9min + 1ns}}) {
    EXPECT_THAT([&] { patch({.corePoolSize = 12}, time); },
                ::testing::Throws<ChangeTooLong>(::testing::AllOf(
                    ::testing::Property(&ChangeTooLong::longest, 9min),
                    ::testing::Property(&ChangeTooLong::revision, roomy),
                    ::testing::Property(&ChangeTooLong::what, HasSubstr("9m at most")))));
  }
  request({.set = {.corePoolSize = 12}, .revertWith = roomy});
  pool.advance(9min - 1ns);
  EXPECT_EQ(sizes(), std::pair(12, 16));
  pool.advance(1ns);
  EXPECT_EQ(sizes(), std::pair(2, 4));
}

TEST_F(Layers, AFileEditEndsOnlyTheTemporaryFieldsThatConflictWithIt) {
  patch({.corePoolSize = 3}, 8h);
  const auto big = patch({.corePoolSize = 8, .maximumPoolSize = 16, .queueCapacity = 5}, 1h);
  EXPECT_THAT(save(file, {.maximumPoolSize = 6}).entry.ends,
              ElementsAre(ending(big, How::replaced, {.maximumPoolSize = 16}),
                          ending(big, How::conflict, {.corePoolSize = 8})));
  EXPECT_EQ(sizes(), std::pair(3, 6));
  EXPECT_EQ(capacity(), 5);
}

TEST_F(Layers, AConflictThatOnlyALaterRevertWouldShowEndsItsFieldNow) {
  patch({.corePoolSize = 4}, 8h);
  patch({.corePoolSize = 1}, 1min);
  save(file, {.maximumPoolSize = 3});
  EXPECT_EQ(sizes(), std::pair(1, 3));
  pool.advance(1min);
  EXPECT_EQ(sizes(), std::pair(2, 3));
}

TEST_F(Layers, KeepingOneChangeKeepsNoOther) {
  const auto mine = patch({.keepAlive = 5s, .queueCapacity = 5000}, 1h);
  patch({.corePoolSize = 3, .queueCapacity = 7}, 1min);
  EXPECT_THAT(request({.keep = mine}).entry.ends,
              ElementsAre(ending(mine, How::kept, {.keepAlive = 5s, .queueCapacity = 5000})));
  EXPECT_EQ(capacity(), 7);
  pool.advance(2h);
  EXPECT_EQ(sizes(), std::pair(2, 4));
  EXPECT_EQ(capacity(), 5000);
  EXPECT_THAT(refusalOf([&] { request({.keep = mine}); }), HasSubstr("has ended"));
}

TEST_F(Layers, ARollbackLeavesTheTemporaryChangesThatCameBefore) {
  patch({.corePoolSize = 8, .maximumPoolSize = 16}, 8h);
  patch({.queueCapacity = 7});
  const auto trial = patch({.keepAlive = 5s}, 1min);
  EXPECT_THAT(request({.rollbackTo = previousRevision}).entry.ends,
              ElementsAre(ending(trial, How::undone, {.keepAlive = 5s})));
  EXPECT_EQ(request({.reason = "oops", .rollbackTo = previousRevision}).entry.reason,
            "rollback to revision 2: oops");
  EXPECT_EQ(capacity(), 1024);
  EXPECT_EQ(sizes(), std::pair(8, 16));
  request({.rollbackTo = 1});
  EXPECT_EQ(sizes(), std::pair(2, 4));
}

TEST_F(Layers, ARollbackBringsBackATemporaryChangeThatIsStillDue) {
  const auto fix = patch({.queueCapacity = 5000}, 8h);
  patch({.keepAlive = 1s});
  const auto extension = patch({.queueCapacity = 5000}, 9h);
  EXPECT_THAT(request({.rollbackTo = previousRevision}).entry.ends,
              ElementsAre(ending(extension, How::undone, {.queueCapacity = 5000}),
                          ending(fix, How::restored, {.queueCapacity = 5000})));
  EXPECT_EQ(pool.inForce().keepAlive, 60s);
  patch({.queueCapacity = 6000});
  request({.rollbackTo = previousRevision});
  pool.advance(8h - 1ns);
  EXPECT_EQ(capacity(), 5000);
  pool.advance(1ns);
  request({.rollbackTo = fix});
  EXPECT_EQ(capacity(), 1024);
}

TEST_F(Layers, APatchOfTheValueThatLastsAlreadyLeavesNoHiddenOverride) {
  save(file, {.queueCapacity = 5000});
  patch({.keepAlive = 5s, .queueCapacity = 5000});
  save(file, {});
  EXPECT_EQ(capacity(), 1024);
}

TEST_F(Layers, ARefusalBlamesATemporaryChangeOnlyIfTheValueReliesOnIt) {
  patch({.maximumPoolSize = 16}, 1h);
  EXPECT_THAT(refusalOf([&] { save(file, {.corePoolSize = 100}); }), Not(HasSubstr("temporary")));
  EXPECT_THAT(refusalOf([&] { fromCode({.corePoolSize = 8}); }), HasSubstr("relies on revision 2"));
}

TEST_F(Layers, AfterARollbackAFieldFollowsItsFileAgain) {
  save(file, {.queueCapacity = 5000});
  patch({.queueCapacity = 7});
  request({.rollbackTo = previousRevision});
  save(file, {});
  EXPECT_EQ(capacity(), 1024);
}

TEST_F(Layers, AFieldThatLeavesALayerTakesTheLatestValueThatRemains) {
  fromCode({.queueCapacity = 100});
  save(file, {.queueCapacity = 5000}, "a");
  save(file, {.queueCapacity = 6000}, "b");
  patch({.queueCapacity = 7});
  save(etcd, {.queueCapacity = 9000});
  save(file, {}, "b");
  EXPECT_EQ(capacity(), 9000);
  save(etcd, {});
  EXPECT_EQ(capacity(), 5000) << "and not the PATCH, which was superseded";
  patch({.queueCapacity = 8});
  save(file, {}, "a");
  EXPECT_EQ(capacity(), 8);
  request({.clearOverrides = true});
  EXPECT_EQ(capacity(), 100);
}

TEST_F(Layers, ADocumentThatIsOpenedAgainAppliesWhole) {
  save(file, {.queueCapacity = 5000});
  fromCode({.queueCapacity = 7});
  ConfigChange again = StandaloneConfig::document(file, {.queueCapacity = 5000});
  pool.store.change(again);
  EXPECT_EQ(capacity(), 7);
  again.isFirstReading = true;
  pool.store.change(again);
  EXPECT_EQ(capacity(), 5000);
}

TEST_F(Layers, AFileMayNotRelyOnWhatTheNextStartWillNotHave) {
  save(file, {});
  const auto refusal = [&] { return refusalOf([&] { save(file, {.corePoolSize = 8}); }); };
  patch({.maximumPoolSize = 16});
  EXPECT_THAT(refusal(), HasSubstr("after a restart, without the overrides"));
  save(etcd, {.maximumPoolSize = 17});
  EXPECT_THAT(refusal(), HasSubstr("after a restart"));
  fromCode({.maximumPoolSize = 18});
  EXPECT_THAT(refusal(), HasSubstr("after a restart"));
}

TEST_F(Layers, AFileMayRelyOnWhatCameBeforeItButNotOnEtcdBeingUp) {
  fromCode({.maximumPoolSize = 8});
  save(file, {.maximumPoolSize = 12}, "base");
  save(etcd, {.maximumPoolSize = 16});
  save(file, {.corePoolSize = 10}, "site");
  EXPECT_THAT(refusalOf([&] { save(file, {.corePoolSize = 14}, "site"); }),
              HasSubstr("while etcd is down, on reaching site"));
  EXPECT_THAT(refusalOf([&] { save(file, {}, "base"); }), HasSubstr("while etcd is down"));
  save(file, {.corePoolSize = 8}, "site");
  save(file, {}, "base");
  EXPECT_EQ(sizes(), std::pair(8, 16));
}

TEST_F(Layers, AFileThatAnOverrideIsInTheWayOfIsToldSo) {
  patch({.corePoolSize = 4});
  EXPECT_THAT(refusalOf([&] { save(file, {.maximumPoolSize = 3}); }),
              HasSubstr("because of an override"));
}

TEST_F(Layers, NothingRefusesAResetOrARevert) {
  patch({.maximumPoolSize = 16, .queueCapacity = 7});
  fromCode({.corePoolSize = 8});
  patch({.keepAlive = 5s}, 1min);
  vetoesAll = true;
  pool.advance(1min);
  EXPECT_EQ(pool.inForce().keepAlive, 60s);
  EXPECT_THAT(request({.clearOverrides = true}).after.overridden, IsEmpty());
  EXPECT_EQ(sizes(), std::pair(8, 16)) << "the code relies on that maximum";
  EXPECT_EQ(capacity(), 1024);
}

TEST_F(Layers, AnEditBeneathAnOverrideIsARevisionSinceAResetWouldShowIt) {
  save(file, {.queueCapacity = 5000});
  const auto previewed = patch({.queueCapacity = 7});
  save(file, {});
  EXPECT_THROW(request({.clearOverrides = true, .ifRevision = previewed}), RevisionMismatch);
}

TEST_F(Layers, AChangeWithAKeyIsMadeOnce) {
  const ConfigChange change{
      .set = {.queueCapacity = 7}, .ifRevision = 1, .revertAfter = 1min, .idempotencyKey = "k"};
  request(change);
  pool.advance(30s);
  const ChangeResult again = request(change);
  EXPECT_EQ(again.outcome, ChangeResult::Outcome::repeated);
  EXPECT_EQ(again.entry.revision, 2U);
  pool.advance(30s);
  EXPECT_EQ(capacity(), 1024);
}

TEST_F(Layers, TemporaryChangesAreBoundedAndKindsOfChangeDoNotMix) {
  for (int i = 0; i < 64; ++i) patch({.queueCapacity = i}, 1h - i * 1s);
  EXPECT_THAT(refusalOf([&] { patch({.queueCapacity = 99}, 1s); }), HasSubstr("64 temporary"));
  EXPECT_THAT(refusalOf([&] { request({.set = {.keepAlive = 1s}, .keep = 2}); }),
              HasSubstr("keep: is a change by itself"));
  EXPECT_THAT(refusalOf([&] { request({.revertAfter = 1s, .rollbackTo = 1}); }),
              HasSubstr("rollbackTo: is a change by itself"));
  EXPECT_THAT(refusalOf([&] { request({.revertAfter = 1s, .revertWith = 2}); }),
              HasSubstr("cannot be given with"));
}

}  // namespace
}  // namespace livepool::test
