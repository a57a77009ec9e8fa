#pragma once

#include <livepool/config_change.h>

#include <string>
#include <vector>

#include "control/config_check.h"

namespace livepool::detail {

/// What code, each document and PATCH say, with no deadline. The latest statement about a field
/// wins. An earlier one comes back if that is withdrawn, unless it was a PATCH's.
class LastingLayers {
 public:
  /// A layer. Only a file's or etcd's has a name.
  struct Speaker {
    ChangeSource source;
    std::string document{};

    bool operator==(const Speaker&) const = default;
  };

  LastingLayers(const ConfigRules& rules, ResolvedConfig initial)
      : rules_(&rules), initial_(std::move(initial)) {}

  /// With the overrides, and without them.
  ResolvedConfig resolve() const { return resolve(true); }
  ResolvedConfig declared() const { return resolve(false); }
  PoolConfig saidBy(const Speaker& speaker) const;

  void say(const Speaker& speaker, const PoolConfig& values);
  void withdraw(const Speaker& speaker, const FieldList& fields);

  /// Gives a document its place in the program's start. Returns false if it has one.
  bool introduce(const Speaker& document);
  /// Replays the start with the documents as they are now, and returns what would be refused.
  std::optional<InvalidConfig> faultAtStart(bool isEtcdUp, ConfigCheck& check) const;

 private:
  struct Statement {
    Speaker speaker;
    const ConfigField* field;
    FieldValue value;
  };
  struct StartStep {
    /// What code changed after the document before.
    PoolConfig code;
    Speaker document;
  };

  ResolvedConfig resolve(bool withOverrides) const;

  const ConfigRules* rules_;
  /// The constructor's.
  ResolvedConfig initial_;
  /// Oldest first, and at most one for each speaker and field.
  std::vector<Statement> statements_;
  std::vector<StartStep> start_;
  PoolConfig codeSinceLastStep_;
};

}  // namespace livepool::detail
