#include <livepool/config_fields.h>
#include <livepool/log.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <csignal>
#include <iostream>

#include "invocation.h"

namespace livepool::cli {
namespace {

constexpr const char* footer = R"(Examples:
  livepool list
  livepool why orders
  livepool set orders corePoolSize=8 maximumPoolSize=16 --for 10m --reason "flash sale"
  livepool rollback orders
  livepool --url a:9464 --url b:9464 top
  livepool --etcd etcd:2379 --etcd-key /livepool/checkout set orders queueCapacity=500

Environment:
  LIVEPOOL_URL                  The default for --url
  LIVEPOOL_ADMIN_TOKEN          The instances' token
  LIVEPOOL_ETCD_PASSWORD        The password of --etcd-user
  LIVEPOOL_PROMETHEUS_USER      With the next, the basic login for --prometheus
  LIVEPOOL_PROMETHEUS_PASSWORD
  LIVEPOOL_PROMETHEUS_TOKEN     A bearer token for --prometheus, in their place

Exit status: 0 done; 1 refused or unreachable; 2 usage; 3 done on some instances only.)";

std::string fieldHelp() {
  std::string help = "Fields (write durations with a unit: 250ms, 60s, 1m30s):";
  for (const auto& field : configFields()) {
    std::string name(field.name);
    name.resize(24, ' ');
    help.append("\n  ").append(name).append(field.description);
  }
  return help;
}

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", "livepool " LIVEPOOL_VERSION);
    app_.fallthrough()->require_subcommand(0, 1);
    addTargets();
    addCommands();
    app_.footer(footer);
  }

  Exit run(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      return app_.exit(error) == 0 ? Exit::done : Exit::usage;
    }
    if (chosen_ == nullptr) {
      std::cerr << app_.help();
      return Exit::usage;
    }
    if (in_.etcd.empty()) return chosen_(in_);
    if (chosen_ == get) return getFromEtcd(in_);
    if (chosen_ == set) return setInEtcd(in_);
    throw UsageError("--etcd works with get and set only");
  }

 private:
  using Command = Exit (*)(const Invocation&);

  /// An option that may be repeated, and takes one value each time.
  CLI::Option* addList(CLI::App& app, const char* name, std::vector<std::string>& values,
                       const char* help) {
    return app.add_option(name, values, help)->allow_extra_args(false)->delimiter(',');
  }

  void addTargets() {
    auto* url = addList(app_, "--url", in_.urls, "An instance; repeat for more [127.0.0.1:9464]");
    app_.add_flag("--json", in_.json, "Print JSON, for scripts");
    auto* prometheus = app_.add_option("--prometheus", in_.prometheus,
                                       "Find the instances among this Prometheus's targets");
    auto* job = app_.add_option("--job", in_.job, "Their job label");
    app_.add_option("--admin-port", in_.adminPort, "Their admin port, if another is scraped")
        ->check(CLI::Range(1, 65535))
        ->needs(prometheus);
    auto* etcd = addList(app_, "--etcd", in_.etcd, "Get or set in etcd; repeat for each member");
    auto* key = app_.add_option("--etcd-key", in_.etcdKey, "The key that holds the document");
    app_.add_option("--etcd-user", in_.etcdUser, "The user to log in as")->needs(etcd);
    app_.add_option("--cacert", in_.tls.caFile, "The authority to trust for https");
    app_.add_option("--cert", in_.tls.certificateFile, "A client certificate");
    app_.add_option("--key", in_.tls.keyFile, "Its private key");
    prometheus->needs(job->needs(prometheus))->excludes(url);
    etcd->needs(key->needs(etcd))->excludes(url)->excludes(prometheus);
  }

  void addCommands() {
    add(list, "list", "Show every pool");
    auto& live = add(top, "top", "Watch every pool's rates and queue wait");
    live.add_option("--interval", in_.interval, "The time between frames [1s]");
    live.add_option("-n,--count", in_.frames, "Stop after this many [1, if not on a terminal]")
        ->check(CLI::Range(1, 1'000'000'000));
    addRoot(addOnPool(get, "get", "Show a pool's config, and what is overridden"));
    addOnPool(why, "why", "Say why a pool is slow, and which change will help");
    addOnPool(tasks, "tasks", "Show what a pool is running and what is queued");
    addOnPool(history, "history", "Show who changed what");

    auto& change = addChange(set, "set", "Change fields, as one change");
    change.add_option("FIELD=VALUE", in_.assignments, "The new values")->required();
    change.add_option("--for", in_.revertAfter, "Go back after this long, such as 10m");
    change.add_option("--with", in_.revertWith,
                      "Go back when the temporary change of this revision does");
    addHandlers(addRoot(change)).footer(fieldHelp());
    addChange(keep, "keep", "Make one temporary change last")
        .add_option("REVISION", in_.revision, "The change's number, as get shows it")
        ->required();
    addChange(rollback, "rollback", "Go back to an earlier config")
        .add_option("REVISION", in_.revision, "From the history [the last that differs from now]");
    addChange(reset, "reset", "Undo every override: back to what code, file and etcd say");

    addHandlers(addRoot(add(check, "check", "Check a config file; needs no server")))
        .add_option("FILE", in_.file, "YAML or JSON")
        ->required();
  }

  CLI::App& add(Command command, const char* name, const char* help) {
    return *app_.add_subcommand(name, help)->callback([this, command] { chosen_ = command; });
  }

  CLI::App& addOnPool(Command command, const char* name, const char* help) {
    auto& app = add(command, name, help);
    app.add_option("POOL", in_.pool, "The pool's name")->required();
    return app;
  }

  CLI::App& addChange(Command command, const char* name, const char* help) {
    auto& app = addOnPool(command, name, help);
    app.add_flag("--dry-run", in_.dryRun, "Show what would change, and change nothing");
    app.add_option("--reason", in_.reason, "Why, for the history");
    return app;
  }

  CLI::App& addRoot(CLI::App& app) {
    app.add_option("--root", in_.root,
                   "The section of a file or etcd value with the pools [pools]");
    return app;
  }

  CLI::App& addHandlers(CLI::App& app) {
    addList(app, "--handler", in_.ownHandlers,
            "A reject handler of the program's own, to allow in a file or etcd value");
    return app;
  }

  CLI::App app_{"See into and change the thread pools of a running program.", "livepool"};
  Invocation in_;
  Command chosen_ = nullptr;
};

Exit fail(const std::exception& error, Exit status) {
  logToStderr(printable(error.what()));
  return status;
}

Exit run(int argc, char** argv) {
  try {
    const Exit status = CommandLine().run(argc, argv);
    return std::cout.flush() ? status : Exit::failed;
  } catch (const UsageError& error) {
    return fail(error, Exit::usage);
  } catch (const std::exception& error) {
    return fail(error, Exit::failed);
  }
}

}  // namespace
}  // namespace livepool::cli

int main(int argc, char** argv) {
  // One instance that hangs up in the middle of TLS must not end the work on the others.
  std::signal(SIGPIPE, SIG_IGN);
  return static_cast<int>(livepool::cli::run(argc, argv));
}
