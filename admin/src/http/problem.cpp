#include "http/problem.h"

#include "http/codec.h"

namespace livepool::admin {

HttpResponse Problem::response() const {
  Json document = Json::object();
  document["status"] = status_;
  document["title"] = reasonPhrase(status_);
  document["detail"] = what();
  if (!field_.empty()) document["field"] = field_;
  document.update(extensions_);
  return {status_, "application/problem+json", headers_, dumpJson(document) + "\n"};
}

}  // namespace livepool::admin
