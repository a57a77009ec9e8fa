#include "executor/fixtures.h"
#include "executor/properties/layers_model.h"
#include "executor/properties/random_schedule.h"
#include "executor/standalone_config.h"

namespace livepool::test {
namespace {

using enum ChangeSource;
using enum LayersModel::Field;
using Values = LayersModel::Values;

Values valuesIn(const PoolConfig& patch) {
  Values values;
  if (patch.corePoolSize) values[core] = *patch.corePoolSize;
  if (patch.maximumPoolSize) values[maximum] = *patch.maximumPoolSize;
  if (patch.queueCapacity) values[capacity] = *patch.queueCapacity;
  return values;
}

Values valuesIn(const ResolvedConfig& config) {
  return {{core, config.corePoolSize},
          {maximum, config.maximumPoolSize},
          {capacity, config.queueCapacity}};
}

PoolConfig patchOf(const Values& values) {
  PoolConfig patch;
  if (values.contains(core)) patch.corePoolSize = values.at(core);
  if (values.contains(maximum)) patch.maximumPoolSize = values.at(maximum);
  if (values.contains(capacity)) patch.queueCapacity = values.at(capacity);
  return patch;
}

/// Whether a patch conflicts with itself, which no state of the pool makes up for.
bool contradictsItself(const Values& values) {
  return values.contains(core) && values.contains(maximum) && values.at(core) > values.at(maximum);
}

/// A program with a file and an etcd key, two operators, and the model beside it.
class OperatedProgram {
 public:
  explicit OperatedProgram(Dice& dice) : dice_(dice), order_{file, etcd} {
    if (dice.oneIn(2)) std::swap(order_[0], order_[1]);
    start();
  }

  void step() {
    const int kind = dice_.between(0, 19);
    if (kind < 5) {
      patchForATime();
    } else if (kind < 8) {
      patchLasting(dice_.oneIn(4) ? code : http);
    } else if (kind < 13) {
      save(dice_.among({file, etcd}));
    } else if (kind < 16) {
      pool_->advance(dice_.between(1, 4) * 1min);
    } else if (kind < 19) {
      kind == 16 ? keep() : dice_.oneIn(3) ? reset() : rollBack();
    } else {
      start();
    }
    model_.forgetEnded(pool_->now());
    compare();
  }

  /// How often each interesting thing has happened, over all programs.
  static inline std::map<std::string, int> seen;

 private:
  /// As after a restart. A refusal throws, and so fails the test.
  void start() {
    const LayersModel old = std::exchange(model_, {});
    const auto validate = [](const ResolvedConfig& config) {
      if (config.queueCapacity < config.maximumPoolSize) throw InvalidConfig("too little queue");
    };
    const auto fresh = [&] {
      return std::make_unique<StandaloneConfig>(PoolOptions{.validate = validate});
    };
    pool_ = fresh();
    for (const ChangeSource source : order_) {
      pool_->store.change(StandaloneConfig::document(source, patchOf(old.document(source))));
      model_.save(source, old.document(source));
    }
    fresh()->store.change(
        StandaloneConfig::document(file, patchOf(old.document(file))));  // no etcd
    previews_.clear();
    modelAt_.clear();
  }

  Values someValues() {
    Values values;
    for (const auto field : {core, maximum, capacity}) {
      if (dice_.oneIn(2)) values[field] = dice_.between(1, field == capacity ? 16 : 8);
    }
    return values;
  }

  /// Previews `change`, makes it, and checks that it did what the preview said.
  std::optional<ConfigRevision> make(ConfigChange change) {
    const auto attempt = [&]() -> std::optional<ConfigRevision> {
      try {
        return pool_->store.change(change).entry;
      } catch (const InvalidConfig&) {
        return std::nullopt;
      }
    };
    change.dryRun = true;
    change.ifRevision = pool_->store.status().revision;
    const std::optional<ConfigRevision> preview = attempt();
    change.dryRun = false;
    std::optional<ConfigRevision> made = attempt();
    EXPECT_EQ(made.has_value(), preview.has_value());
    if (made && preview) {
      EXPECT_EQ(std::tie(made->after, made->lasting), std::tie(preview->after, preview->lasting));
    }
    return made;
  }

  /// Takes over which fields a conflict ended. There must have been one, and it must be over.
  void settle(const ConfigRevision& made) {
    const bool hadConflict = !model_.staysValid(pool_->now());
    for (const Ending& ending : made.ends) {
      ++seen[std::string(toString(ending.how))];
      if (ending.how != Ending::How::conflict) continue;
      EXPECT_TRUE(hadConflict);
      auto& change =
          *std::ranges::find(model_.temporary, ending.revision, &LayersModel::Temporary::revision);
      for (const auto& [field, value] : valuesIn(ending.fields)) change.values.erase(field);
    }
  }

  void patchForATime() {
    const Values values = someValues();
    const Duration time = dice_.between(1, 12) * 1min;
    LayersModel next = model_;
    const std::uint64_t revision = pool_->store.status().revision + 1;
    next.setFor({revision, pool_->now() + time, values});
    const auto made = make({.set = patchOf(values), .source = http, .revertAfter = time});
    ASSERT_EQ(made.has_value(), next.staysValid(pool_->now()));
    if (!made) return;
    if (made->revision == revision) {
      model_ = next;
      settle(*made);
    }
    for (int minute = 0; minute <= 12; ++minute) {
      const auto then = pool_->now() + minute * 1min;
      EXPECT_EQ(model_.at(then), next.at(then)) << "a change that mattered was left out";
    }
  }

  void patchLasting(ChangeSource source) {
    const Values values = someValues();
    const auto made = make({.set = patchOf(values), .source = source});
    ASSERT_EQ(made.has_value(),
              LayersModel::isValid(LayersModel::overlaid(model_.lasting(), values)));
    if (!made) return;
    model_.set(source, values);
    if (!LayersModel::isValid(model_.lasting(false))) {
      // The code has taken over the overrides that it relies on.
      ++seen["code relies on an override"];
      Values taken = valuesIn(pool_->store.layers().declared);
      std::erase_if(
          taken, [&](auto& each) { return model_.lasting(false).at(each.first) == each.second; });
      model_.set(code, taken, 0);
    }
    settle(*made);
  }

  void save(ChangeSource source) {
    const Values values = someValues();
    LayersModel next = model_;
    next.save(source, values);
    const Values first = LayersModel::overlaid(LayersModel::initial, next.document(order_[0]));
    const bool starts =
        LayersModel::isValid(first) &&
        LayersModel::isValid(LayersModel::overlaid(first, next.document(order_[1]))) &&
        LayersModel::isValid(LayersModel::overlaid(LayersModel::initial, next.document(file)));
    const bool runs =
        LayersModel::isValid(next.lasting()) && LayersModel::isValid(next.lasting(false));
    if (runs && !starts) ++seen["refused for the next start"];
    const auto made = make(StandaloneConfig::document(source, patchOf(values)));
    ASSERT_EQ(made.has_value(), runs && starts && !contradictsItself(values));
    if (!made) return;
    model_ = next;
    settle(*made);
  }

  void keep() {
    if (model_.temporary.empty()) return;
    const auto kept =
        model_.temporary.at(dice_.between(0, static_cast<int>(model_.temporary.size()) - 1));
    const auto made = make({.source = http, .keep = kept.revision});
    ASSERT_EQ(made.has_value(),
              LayersModel::isValid(LayersModel::overlaid(model_.lasting(), kept.values)));
    if (!made) return;
    model_.set(http, kept.values, kept.revision);
    settle(*made);
  }

  void rollBack() {
    if (modelAt_.empty()) return;
    const auto [revision, target] =
        *std::next(modelAt_.begin(), dice_.between(0, static_cast<int>(modelAt_.size()) - 1));
    const auto made = make({.source = http, .rollbackTo = revision});
    if (!made) FAIL() << "a rollback was refused";
    model_.rollBack(target);
    model_.forgetEnded(pool_->now());
    settle(*made);
  }

  void reset() {
    ASSERT_TRUE(make({.clearOverrides = true, .source = http}));
    model_.reset();
  }

  void compare() {
    const ConfigStatus status = pool_->store.status();
    ASSERT_EQ(valuesIn(pool_->inForce()), model_.at(pool_->now()));
    ASSERT_TRUE(model_.staysValid(pool_->now()));
    ASSERT_EQ(status.temporaryChanges.size(), model_.temporary.size());
    for (std::size_t i = 0; i < model_.temporary.size(); ++i) {
      EXPECT_EQ(status.temporaryChanges[i].deadline, model_.temporary[i].deadline);
      EXPECT_EQ(valuesIn(status.temporaryChanges[i].fields), model_.temporary[i].values);
    }
    modelAt_.emplace(status.revision, model_);

    // What is hidden beneath the values in force never changes within one revision.
    const ChangeResult undo = pool_->store.change({.clearOverrides = true, .dryRun = true});
    EXPECT_EQ(valuesIn(undo.after.config), model_.lasting(false));
    const std::vector<Values> previews{model_.lasting(false), model_.lasting(),
                                       model_.at(pool_->now())};
    EXPECT_EQ(previews_.emplace(status.revision, previews).first->second, previews);
  }

  Dice& dice_;
  std::array<ChangeSource, 2> order_;
  std::unique_ptr<StandaloneConfig> pool_;
  LayersModel model_;
  /// By revision.
  std::map<std::uint64_t, LayersModel> modelAt_;
  std::map<std::uint64_t, std::vector<Values>> previews_;
};

TEST(LayerProperties, TheConfigFollowsThePlainModelThroughChangesDeadlinesAndRestarts) {
  forEachSeed(150, [](Dice& dice) {
    OperatedProgram program(dice);
    for (int step = 0; step < 60 && !HasFailure(); ++step) program.step();
  });
  for (const char* event : {"kept", "replaced", "conflict", "undone", "restored",
                            "code relies on an override", "refused for the next start"})
    EXPECT_GT(OperatedProgram::seen[event], 0) << event;
}

}  // namespace
}  // namespace livepool::test
