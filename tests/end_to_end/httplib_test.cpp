// Which cpp-httplib the build takes, and the API mounted in a program's own.

#include <gmock/gmock.h>

#include "support/process.h"

namespace livepool::test {
namespace {

using ::testing::HasSubstr;

/// A machine on which a later cpp-httplib is installed, and a build folder that has fetched ours.
struct HttplibVersion : ::testing::Test {
  HttplibVersion() {
    std::string header = readFile(LIVEPOOL_HTTPLIB_HEADER);
    std::filesystem::create_directory(build / "httplib");
    build.write("httplib/httplib.h", header);
    const std::string definition = "#define CPPHTTPLIB_VERSION \"";
    installed.write("httplib.h", header.insert(header.find(definition) + definition.size(), "1"));
  }

  Finished choose(const std::string& option) const {
    const std::string script = build.write("choose.cmake", R"(cmake_minimum_required(VERSION 4.4)
      include(")" LIVEPOOL_SOURCE_DIR R"(/cmake/Httplib.cmake")
      message("chose ${LIVEPOOL_HTTPLIB_HEADER}"))");
    return run({"cmake", "-DPROJECT_BINARY_DIR=" + build.path().string(), option, "-P", script});
  }

  TempDir build;
  TempDir installed;
};

TEST_F(HttplibVersion, AnInstalledCopyIsTakenOnlyIfItIsTheTestedOne) {
  const std::string searchThere = "-DCMAKE_INCLUDE_PATH=" + installed.path().string();
  EXPECT_THAT(choose(searchThere).errors, HasSubstr("chose " + build / "httplib/httplib.h"));
  installed.write("httplib.h", readFile(LIVEPOOL_HTTPLIB_HEADER));
  EXPECT_THAT(choose(searchThere).errors, HasSubstr("chose " + installed / "httplib.h"));
}

TEST_F(HttplibVersion, NamingAnotherIsAnError) {
  const Finished result = choose("-DLIVEPOOL_HTTPLIB_HEADER=" + installed / "httplib.h");
  EXPECT_NE(result.status, 0);
  EXPECT_THAT(result.errors, HasSubstr("unset"));
}

std::string withoutSpaces(std::string text) {
  std::erase(text, ' ');
  return text;
}

TEST(MountedApi, TheSnippetInTheDocsServesAChange) {
  const std::string page = readFile(LIVEPOOL_SOURCE_DIR "/docs/serving.md");
  const auto start = page.find("const livepool::AdminApi api");
  EXPECT_THAT(withoutSpaces(readFile(LIVEPOOL_SOURCE_DIR "/examples/integrations/mounted_api.cpp")),
              HasSubstr(withoutSpaces(page.substr(start, page.find("```", start) - start))));

  Process service({LIVEPOOL_MOUNTED_API}, {.environment = {{"LIVEPOOL_ADMIN_TOKEN", "s3cret"}}});
  const std::string url = service.awaitOutput("^admin (.*/)$") + "pools/orders/config";
  const auto changed = run({"curl", "-isS", "--oauth2-bearer", "s3cret", "-X", "PATCH", "-d",
                            R"({"queueCapacity": 77})", url});
  EXPECT_THAT(changed.output, ::testing::AllOf(HasSubstr("200 OK"), HasSubstr("ETag: \""),
                                               HasSubstr(R"("queueCapacity":77)")));
  EXPECT_THAT(run({"curl", "-isS", url}).output, HasSubstr("401 Unauthorized"));
}

}  // namespace
}  // namespace livepool::test
