// Each way of getting livepool builds and runs the first program, outside the checkout.

#include <gmock/gmock.h>

#include "support/process.h"

namespace livepool::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr std::chrono::minutes buildLimit{15};

/// CMake arguments that hide every third-party package.
const std::string bareMachine =
    " -DCMAKE_DISABLE_FIND_PACKAGE_prometheus-cpp=ON -DCMAKE_DISABLE_FIND_PACKAGE_yaml-cpp=ON"
    " -DCMAKE_DISABLE_FIND_PACKAGE_OpenSSL=ON -DCMAKE_DISABLE_FIND_PACKAGE_nlohmann_json=ON"
    " -DCMAKE_DISABLE_FIND_PACKAGE_CLI11=ON -DCMAKE_DISABLE_FIND_PACKAGE_GTest=ON";
const std::string firstProgram = " -DPROGRAM=$PWD/first.cpp -DCOMPONENT=admin";
const std::string poolProgram = " -DPROGRAM=$PWD/pool.cpp -DCOMPONENT=executor";

class Packaging : public ::testing::Test {
 protected:
  Packaging() {
    // On any free port, since a demo may be running on this machine.
    sh("sed s/9464/0/ \"$SOURCE/examples/first_program.cpp\" > first.cpp");
    folder.write("pool.cpp", R"(#include <livepool/thread_pool_executor.h>
      int main() { return livepool::ThreadPoolExecutor("p").submit([] { return 0; }).get(); })");
    sh(R"(cp -r "$SOURCE"/tests/packaging/{installed,parent} .)");
  }

  Finished attempt(const std::string& script) const {
    const ProcessOptions options{.environment = {{"SOURCE", LIVEPOOL_SOURCE_DIR},
                                                 {"BUILD", LIVEPOOL_BINARY_DIR},
                                                 {"CXX", LIVEPOOL_CXX},
                                                 {"CMAKE_GENERATOR", "Ninja"}},
                                 .directory = folder.path()};
    return run({"bash", "-euo", "pipefail", "-c", script}, options, buildLimit);
  }

  /// Runs a script in the test's folder and returns its output. Throws if it fails.
  std::string sh(const std::string& script) const {
    const Finished result = attempt(script);
    if (result.status != 0) throw std::runtime_error(script + "\n" + result.output + result.errors);
    return result.output;
  }

  /// Leaves an installation at `moved`, which is not where it was installed.
  void installAndMove(const std::string& build = "\"$BUILD\"") const {
    sh("cmake --install " + build + " --prefix \"$PWD/prefix\" && mv prefix moved");
  }

  void buildAndRun(const std::string& project, const std::string& arguments) const {
    sh("cmake -S " + project + " -B " + project + "/build" + arguments);
    sh("cmake --build " + project + "/build && " + project + "/build/program");
  }

  void buildAndRunWithPkgConfig(const std::string& module, const std::string& program) const {
    sh("libdir=$PWD/moved/" LIVEPOOL_LIBDIR
       "; export PKG_CONFIG_PATH=$libdir/pkgconfig\n"
       "$CXX -std=c++20 " +
       program + " $(pkg-config --cflags --libs " + module +
       ")\n"
       "LD_LIBRARY_PATH=$libdir ./a.out");
  }

  TempDir folder;
};

TEST(FirstProgram, IsTheFirstCodeOnThePagesThatShowIt) {
  const std::filesystem::path source = LIVEPOOL_SOURCE_DIR;
  const std::string block = "```cpp\n" + readFile(source / "examples/first_program.cpp") + "```";
  for (const char* page : {"README.md", "docs/first-program.md"}) {
    const std::string text = readFile(source / page);
    EXPECT_EQ(text.substr(text.find("```cpp"), block.size()), block) << page;
  }
}

TEST_F(Packaging, FindPackageWorksFromAMovedPrefixThatNamesNoFolderOfTheBuild) {
  installAndMove();
  buildAndRun("installed", " -DCMAKE_PREFIX_PATH=$PWD/moved" + firstProgram);

  EXPECT_EQ(attempt(R"(grep -rIlF -e "$SOURCE/" -e "$BUILD/" moved/lib*)").output, "");
  EXPECT_THAT(sh("moved/bin/livepool --help"), HasSubstr("rollback"));
  EXPECT_THAT(sh("moved/bin/livepool-demo --help"), HasSubstr("--port"));
  EXPECT_THAT(sh("find moved/share/livepool"),
              AllOf(HasSubstr("grafana/livepool.json"), HasSubstr("prometheus/alerts.yml")));
}

TEST_F(Packaging, TheInstalledExecutorNeedsNoOtherPackageAndTheRestSaysWhatItLacks) {
  installAndMove();
  const std::string arguments = " -DCMAKE_PREFIX_PATH=$PWD/moved" + bareMachine;
  buildAndRun("installed", arguments + poolProgram);

  const auto admin =
      attempt("cmake -S installed -B admin -DFIND_ARGUMENTS=admin" + arguments + firstProgram);
  EXPECT_NE(admin.status, 0);
  EXPECT_THAT(admin.errors, HasSubstr("prometheus-cpp"));
}

TEST_F(Packaging, PkgConfigWorksFromAMovedPrefix) {
  installAndMove();
  buildAndRunWithPkgConfig("livepool", "first.cpp");
  buildAndRunWithPkgConfig("livepool-executor", "pool.cpp");
}

TEST_F(Packaging, TheDebDependsOnAllThatItNeedsAndHoldsAWorkingInstallation) {
  sh(R"(cpack --config "$BUILD/CPackConfig.cmake" -B . && dpkg-deb --extract livepool_*.deb root)");
  buildAndRun("installed", " -DCMAKE_PREFIX_PATH=$PWD/root/usr" + firstProgram);

  const std::string depends = sh("dpkg-deb --field livepool_*.deb Depends");
  for (const char* package : {"prometheus-cpp-dev", "libyaml-cpp-dev", "libssl-dev", "libc6",
                              "libstdc++6", "libprometheus-cpp-core", "libssl3"}) {
    EXPECT_THAT(depends, HasSubstr(package));
  }
  EXPECT_THAT(depends, Not(HasSubstr("httplib")));
  sh("dpkg-checkbuilddeps -I -d \"$(dpkg-deb --field livepool_*.deb Depends)\" <(echo Source: x)");
}

// One test, because its three steps share the one further build of the libraries.
TEST_F(Packaging, FetchContentBuildsSharedLibrariesThatLeaveTheParentAloneAndCanBeInstalled) {
  sh(R"(git init -q -b main repository && cd repository
        cp -r "$SOURCE"/{CMakeLists.txt,cmake,executor,metrics,admin} . && git add .
        git -c user.name=test -c user.email= -c commit.gpgsign=false commit -qm livepool)");
  // A unity build takes less than half the time.
  const std::string fetch =
      " -DREPOSITORY=file://$PWD/repository -DBUILD_SHARED_LIBS=ON -DCMAKE_UNITY_BUILD=ON";

  buildAndRun("parent", fetch + poolProgram + " -DLIVEPOOL_METRICS=OFF" + bareMachine);
  EXPECT_THAT(sh("cat parent/build/compile_commands.json"),
              AllOf(HasSubstr("program.dir"), Not(HasSubstr(" -W")), Not(HasSubstr(" -O")),
                    Not(HasSubstr(" -f"))));

  buildAndRun("parent", fetch + firstProgram +
                            " '-ULIVEPOOL_*' '-UCMAKE_DISABLE_*'"
                            " '-DLIVEPOOL_HTTPLIB_HEADER=" LIVEPOOL_HTTPLIB_HEADER "'");
  EXPECT_THAT(sh("ldd parent/build/program"), HasSubstr("liblivepool_admin.so"));

  installAndMove("parent/build");
  sh("rm -rf parent/build");
  buildAndRun("installed", " -DCMAKE_PREFIX_PATH=$PWD/moved" + firstProgram);
  buildAndRunWithPkgConfig("livepool", "first.cpp");
  EXPECT_THAT(sh("moved/bin/livepool --help"), HasSubstr("rollback"));
}

}  // namespace
}  // namespace livepool::test
