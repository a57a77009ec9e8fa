#pragma once

#include <livepool/config_change.h>
#include <livepool/detail/deadline.h>

#include <algorithm>
#include <map>
#include <set>
#include <vector>

namespace livepool::test {

/// The rules of docs/changes.md, written plainly, for three fields. It is told which changes the
/// pool accepted, and which temporary fields a conflict ended.
class LayersModel {
 public:
  enum Field { core, maximum, capacity };
  using Values = std::map<Field, int>;
  struct Temporary {
    std::uint64_t revision;
    detail::Deadline deadline;
    Values values;
  };

  static inline const Values initial{{core, 2}, {maximum, 4}, {capacity, 1024}};

  /// The test's `validate` is the second half.
  static bool isValid(const Values& config) {
    return config.at(core) <= config.at(maximum) && config.at(capacity) >= config.at(maximum);
  }
  static Values overlaid(Values base, const Values& values) {
    for (const auto& [field, value] : values) base[field] = value;
    return base;
  }

  /// The newest value of each field, among all layers or all but PATCH's.
  Values lasting(bool withPatch = true) const {
    Values config = initial;
    for (auto& [field, value] : config) {
      int newest = 0;
      for (const auto& [source, layer] : layers_) {
        const auto said = layer.find(field);
        if (said == layer.end() || said->second.at < newest) continue;
        if (source == ChangeSource::http && !withPatch) continue;
        newest = said->second.at;
        value = said->second.value;
      }
    }
    return config;
  }
  Values at(detail::Deadline time) const {
    Values config = lasting();
    for (const Temporary& change : temporary) {
      if (change.deadline > time) config = overlaid(config, change.values);
    }
    return config;
  }
  /// Whether the config is valid now and after every deadline.
  bool staysValid(detail::Deadline now) const {
    return isValid(at(now)) && std::ranges::all_of(temporary, [&](const Temporary& change) {
             return isValid(at(change.deadline));
           });
  }
  Values document(ChangeSource source) const {
    Values values;
    if (const auto layer = layers_.find(source); layer != layers_.end()) {
      for (const auto& [field, said] : layer->second) values[field] = said.value;
    }
    return values;
  }

  /// It ends those fields of the temporary changes up to revision `latest`.
  void set(ChangeSource source, const Values& values, std::uint64_t latest = UINT64_MAX) {
    for (const auto& [field, value] : values) {
      if (source != ChangeSource::http || lasting().at(field) != value) {
        layers_[ChangeSource::http].erase(field);
        layers_[source][field] = {value, ++time_};
      }
      for (Temporary& change : temporary) {
        if (change.revision <= latest) change.values.erase(field);
      }
    }
  }
  void save(ChangeSource source, const Values& values) {
    Values news = values;
    for (const auto& [field, value] : document(source)) {
      if (!values.contains(field)) layers_[source].erase(field);
      if (values.contains(field) && values.at(field) == value) news.erase(field);
    }
    set(source, news);
  }
  void setFor(const Temporary& added) {
    for (Temporary& earlier : temporary) {
      if (earlier.deadline > added.deadline) continue;
      for (const auto& [field, value] : added.values) earlier.values.erase(field);
    }
    temporary.push_back(added);
  }
  void rollBack(const LayersModel& then) {
    replaceTemporary(then.temporary);
    for (const auto& [field, value] : then.lasting()) {
      if (lasting().at(field) != value) layers_[ChangeSource::http].erase(field);
      set(ChangeSource::http, {{field, value}}, 0);
    }
  }
  void reset() {
    layers_.erase(ChangeSource::http);
    replaceTemporary({});
  }
  void forgetEnded(detail::Deadline now) {
    std::erase_if(temporary, [&](const Temporary& each) {
      return each.deadline <= now || each.values.empty();
    });
  }

  std::vector<Temporary> temporary;

 private:
  struct Said {
    int value;
    int at;
  };

  /// What this ends never comes back.
  void replaceTemporary(std::vector<Temporary> changes) {
    for (Temporary& change : changes)
      std::erase_if(change.values,
                    [&](auto& each) { return undone_.contains({change.revision, each.first}); });
    for (const Temporary& old : temporary) {
      const auto same = std::ranges::find(changes, old.revision, &Temporary::revision);
      for (const auto& [field, value] : old.values) {
        if (same == changes.end() || !same->values.contains(field))
          undone_.emplace(old.revision, field);
      }
    }
    temporary = std::move(changes);
  }

  std::map<ChangeSource, std::map<Field, Said>> layers_;
  std::set<std::pair<std::uint64_t, Field>> undone_;
  int time_ = 0;
};

}  // namespace livepool::test
