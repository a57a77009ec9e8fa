#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "http/client.h"
#include "invocation.h"
#include "output.h"

namespace livepool::cli {

/// How the command proves itself to a server.
struct Login {
  /// The value of the `Authorization` header; empty for none.
  std::string authorization;
  /// What to tell the user if the server answers 401.
  std::string refusal;
};

/// One program's admin API.
class Instance {
 public:
  Instance(const std::string& url, const ClientTls& tls, Login login);

  const std::string& url() const { return client_.url(); }
  /// Throws `admin::Unreachable` if it is down or going down, or else `std::runtime_error`.
  Json send(HttpRequest request);
  Json get(const std::string& target) { return send({.target = target}); }

 private:
  admin::HttpClient client_;
  Login login_;
};

/// `/pools/<pool><rest>`.
std::string poolPath(const std::string& pool, const std::string& rest = {});

/// What one instance made of a command.
struct Outcome {
  enum class Kind { done, refused, unreachable };

  std::string url;
  Kind kind = Kind::done;
  /// The answer if done, and else the error's text.
  Json result{};

  bool done() const { return kind == Kind::done; }
};

using Outcomes = std::vector<Outcome>;

/// The instances that a command line names: by `--url`, through Prometheus, or the default one.
class Fleet {
 public:
  explicit Fleet(const Invocation& invocation);

  /// Whether output names each instance. It goes by the options, not by how many were found, so
  /// that a script always gets one shape.
  bool isPlural() const { return plural_; }

  /// Asks all at once, so that those that are down cost one timeout between them. An instance that
  /// is not done in `earlier` is left out, and keeps that outcome.
  Outcomes ask(const std::function<Json(Instance&)>& question, Outcomes earlier = {});

  /// Prints the JSON, or calls `show` for each answer under its URL; then `finish`.
  Exit report(const Outcomes& outcomes, const std::function<void(const Json&)>& show) const;
  /// The answer itself for one instance; for a fleet, `{"instances": [...]}`.
  Json toJson(const Outcomes& outcomes) const;
  /// Says on standard error which instances failed, and why.
  Exit finish(const Outcomes& outcomes) const;

  /// `row` after an INSTANCE cell, if there is that column.
  Table::Row labelled(const std::string& instance, Table::Row row) const;

 private:
  std::vector<std::unique_ptr<Instance>> instances_;
  bool plural_;
  bool json_;
};

}  // namespace livepool::cli
