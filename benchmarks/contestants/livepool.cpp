#include "contestants/livepool.h"

int main() {
  using namespace bench;
  return serve([](const Request& request) {
    for (const auto run : {runFeature, runAdmin, runAdaptive}) {
      if (const Result result = run(request)) return result;
    }
    return runCommon<Livepool>(request);
  });
}
