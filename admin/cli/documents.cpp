// The commands that work on a document instead of a running program: check, and get and set in
// etcd.

#include <livepool/log.h>

#include <cstdlib>
#include <random>
#include <span>
#include <thread>

#include "change.h"
#include "change_text.h"
#include "config/config_json.h"
#include "config/document.h"
#include "config/document_edit.h"
#include "sources/etcd_client.h"
#include "text/spelling.h"

namespace livepool::cli {
namespace {

using admin::Document;
using admin::DocumentError;

constexpr int mostAttempts = 20;

/// With no program to ask, the handlers are the built-in ones and those of `--handler`.
PoolConfig withCheckedHandler(const PoolConfig& patch, const Invocation& invocation) {
  std::vector<std::string> handlers(builtInRejectHandlers.begin(), builtInRejectHandlers.end());
  handlers.insert(handlers.end(), invocation.ownHandlers.begin(), invocation.ownHandlers.end());
  try {
    return admin::withKnownHandler(patch, handlers);
  } catch (const InvalidConfig& error) {
    throw InvalidConfig(error.field(),
                        error.problem() + ". Allow the program's own with --handler NAME");
  }
}

/// Runs `command`, and names `origin` in any complaint about the document.
template <class Command>
Exit onDocument(const std::string& origin, Command command) {
  try {
    command();
    return Exit::done;
  } catch (const DocumentError& error) {
    throw std::runtime_error(error.in(origin));
  }
}

admin::EtcdClient connect(const Invocation& invocation) {
  const char* password = std::getenv("LIVEPOOL_ETCD_PASSWORD");
  try {
    return admin::EtcdClient({.endpoints = invocation.etcd,
                              .key = invocation.etcdKey,
                              .user = invocation.etcdUser,
                              .password = password && !invocation.etcdUser.empty() ? password : "",
                              .tls = invocation.tls});
  } catch (const std::invalid_argument& error) {
    throw UsageError(error.what());
  }
}

admin::EtcdValue readFromAnyMember(admin::EtcdClient& etcd) {
  for (std::size_t tried = 1;; ++tried) {
    try {
      return etcd.read();
    } catch (const admin::EtcdError&) {
      if (tried == etcd.memberCount()) throw;
    }
  }
}

Json fieldsIn(const std::string& text, const Invocation& invocation) {
  const Document document = text.empty() ? Document() : admin::parseDocument(text, invocation.root);
  const auto section = document.find(invocation.pool);
  return section == document.end() ? Json() : admin::toJson(section->second.patch);
}

Json describeChange(const Invocation& invocation, const Json& before, const Json& after) {
  Json change = describeRequest(invocation);
  change["changed"] = Json::object();
  for (const auto& [field, value] : after.items()) {
    const Json old = before.value(field, Json());
    if (old != value) change["changed"][field] = {{"from", old}, {"to", value}};
  }
  change["config"] = after;
  return change;
}

/// Compare-and-swap, so that a change that someone else makes meanwhile is kept.
Json writePatch(admin::EtcdClient& etcd, const Invocation& invocation, const PoolConfig& patch) {
  std::random_device random;
  for (int attempt = 1; attempt <= mostAttempts; ++attempt) {
    const auto old = readFromAnyMember(etcd);
    const std::string before = old.text.value_or("");
    const std::string after = admin::editDocument(before, invocation.root, invocation.pool, patch);
    const Json oldFields = fieldsIn(before, invocation);
    Json change = describeChange(invocation, oldFields.is_null() ? Json::object() : oldFields,
                                 fieldsIn(after, invocation));
    if (invocation.dryRun || change["changed"].empty() || etcd.replace(old, after)) return change;
    std::this_thread::sleep_for(std::chrono::milliseconds(random() % 10 * attempt));
  }
  throw std::runtime_error(invocation.etcdKey + " keeps changing; nothing was written");
}

}  // namespace

Exit check(const Invocation& invocation) {
  return onDocument(invocation.file, [&] {
    const std::string content = admin::readDocumentFile(invocation.file);
    const Document document = admin::parseDocument(content, invocation.root);
    if (const auto doubts = admin::doubtsAbout(content, invocation.root); !doubts.empty()) {
      for (const auto& doubt : std::span(doubts).first(doubts.size() - 1))
        logToStderr(doubt.in(invocation.file));
      throw DocumentError(doubts.back());
    }
    Json pools = Json::object();
    Table table({"POOL", "FIELD", "VALUE"});
    for (const auto& [name, section] : document) {
      try {
        const Json fields = admin::toJson(withCheckedHandler(section.patch, invocation));
        for (const auto& [field, value] : fields.items()) table.add({name, field, text(value)});
        // Names are unique already, and looking each up would take quadratic time.
        pools.get_ref<Json::object_t&>().emplace_back(name, fields);
      } catch (const InvalidConfig& error) {
        throw section.refusal(error);
      }
    }
    if (invocation.json) return printJson({{"pools", pools}});
    printLine(invocation.file + " is valid");
    table.print();
  });
}

Exit getFromEtcd(const Invocation& invocation) {
  auto etcd = connect(invocation);
  return onDocument(invocation.etcdKey, [&] {
    const auto value = readFromAnyMember(etcd);
    if (!value.text) throw DocumentError(0, "is not in etcd");
    const Json fields = fieldsIn(*value.text, invocation);
    if (fields.is_null()) throw DocumentError(0, "has no pool " + admin::inQuotes(invocation.pool));
    if (invocation.json) return printJson({{"name", invocation.pool}, {"config", fields}});
    Table table({"FIELD", "VALUE"});
    for (const auto& [field, each] : fields.items()) table.add({field, text(each)});
    table.print();
  });
}

Exit setInEtcd(const Invocation& invocation) {
  if (invocation.revertAfter || invocation.revertWith || !invocation.reason.empty()) {
    throw UsageError("--for, --with and --reason are for running instances, not for etcd");
  }
  if (!isValidName(invocation.pool)) {
    throw UsageError(admin::inQuotes(invocation.pool) + " cannot be a pool's name");
  }
  const PoolConfig patch = withCheckedHandler(patchOf(invocation), invocation);
  auto etcd = connect(invocation);
  return onDocument(invocation.etcdKey, [&] {
    const Json change = writePatch(etcd, invocation, patch);
    invocation.json ? printJson(change) : showChange(change);
  });
}

}  // namespace livepool::cli
