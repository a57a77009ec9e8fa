// Users have stored documents like those in released_documents/, and each must keep its meaning.
// Add samples as the format grows, and change none.

#include <gtest/gtest.h>

#include "config/document.h"
#include "config/patch.h"

namespace livepool::admin {
namespace {

using namespace std::chrono_literals;
using Meaning = std::map<std::string, PoolConfig>;

Meaning meaningOf(const std::string& sample, const char* root = "pools") {
  const std::vector<std::string> handlers(builtInRejectHandlers.begin(),
                                          builtInRejectHandlers.end());
  const auto text =
      readDocumentFile(LIVEPOOL_SOURCE_DIR "/tests/admin/released_documents/" + sample);
  Meaning meaning;
  for (const auto& [name, section] : parseDocument(text, root)) {
    meaning[name] = withKnownHandler(section.patch, handlers);
  }
  return meaning;
}

TEST(ReleasedDocuments, InTheStandardSpellings) {
  EXPECT_EQ(meaningOf("standard.yaml"),
            (Meaning{{"orders",
                      {.corePoolSize = 8,
                       .maximumPoolSize = 32,
                       .keepAlive = 90s,
                       .queueCapacity = 5000,
                       .rejectHandler = RejectHandler::block(),
                       .allowCoreThreadTimeOut = true,
                       .growth = Growth::threadsFirst,
                       .blockTimeout = 250ms,
                       .queueTimeout = 2s,
                       .runTimeout = 90min,
                       .drainTimeout = off,
                       .threadNamePrefix = "orders-"}},
                     {"mail.out", {.queueCapacity = unbounded, .runTimeout = off}},
                     {"2024", {}}}));
}

TEST(ReleasedDocuments, InSpringsSpellings) {
  EXPECT_EQ(
      meaningOf("application.yaml", "app.async"),
      (Meaning{
          {"audit",
           {.corePoolSize = 6,
            .maximumPoolSize = 12,
            .keepAlive = 45s,
            .rejectHandler = RejectHandler::callerRuns(),
            .allowCoreThreadTimeOut = false,
            .drainTimeout = 30s,
            .threadNamePrefix = "audit-worker-"}},
          {"export",
           {.maximumPoolSize = 4,
            .rejectHandler = RejectHandler::discardOldest(),
            .drainTimeout = 0s}},
          {"search",
           {.keepAlive = 10min, .rejectHandler = RejectHandler::abort(), .drainTimeout = off}}}));
}

TEST(ReleasedDocuments, WithAnchorsAndMerges) {
  EXPECT_EQ(meaningOf("merged.yaml"),
            (Meaning{{"mail", {.corePoolSize = 1, .maximumPoolSize = 2}},
                     {"reports", {.corePoolSize = 0, .maximumPoolSize = 2, .keepAlive = 48h}}}));
}

TEST(ReleasedDocuments, InJson) {
  EXPECT_EQ(meaningOf("pools.json"), (Meaning{{"orders",
                                               {.corePoolSize = 2,
                                                .keepAlive = 500ms,
                                                .queueCapacity = 0,
                                                .growth = Growth::adaptive}}}));
}

TEST(ReleasedDocuments, ThatSpringWouldReadOtherwise) {
  EXPECT_EQ(meaningOf("doubtful.yaml"),
            (Meaning{{"mail", {.corePoolSize = 1, .threadNamePrefix = "${service}-"}}}));
  EXPECT_EQ(meaningOf("boot.yaml", "spring.task.execution"),
            (Meaning{{"pool", {.corePoolSize = 3, .maximumPoolSize = 9}}}));
}

}  // namespace
}  // namespace livepool::admin
