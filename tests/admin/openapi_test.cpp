#include <livepool/executors.h>

#include <set>

#include "admin/support/service.h"
#include "api/routes.h"
#include "text/spelling.h"

namespace livepool::test {
namespace {

struct OpenApi : ::testing::Test, Service {
  Json resolved(const Json& node) const {
    if (!node.contains("$ref")) return node;
    return resolved(description.at(Json::json_pointer(node["$ref"].get<std::string>().substr(1))));
  }

  static bool hasType(const Json& value, const Json& type) {
    if (type.is_array()) return hasType(value, type[0]) || hasType(value, type[1]);
    return type == "integer" ? value.is_number_integer() : type == value.type_name();
  }

  /// How `value` departs from the schema, or nothing. A key that it does not describe counts.
  std::string mismatch(const Json& value, const Json& reference) const {
    const Json schema = resolved(reference);
    if (schema.contains("anyOf")) {
      return mismatch(value, schema["anyOf"][0]).empty() ? "" : mismatch(value, schema["anyOf"][1]);
    }
    if ((schema.contains("type") && !hasType(value, schema["type"])) ||
        (schema.contains("enum") && !std::ranges::contains(schema["enum"], value))) {
      return value.dump() + " is not " + schema.dump();
    }
    for (const Json& key : schema.value("required", Json::array())) {
      if (!value.contains(key.get<std::string>())) return key.dump() + " is missing";
    }
    if (!value.is_structured()) return "";
    std::string all;
    for (const auto& [key, member] : value.items()) {
      const Json rule = value.is_array()
                            ? schema.at("items")
                            : schema.value("properties", Json::object())
                                  .value(key, schema.value("additionalProperties", Json()));
      all += rule.is_null() ? key + " is not described" : mismatch(member, rule);
    }
    return all;
  }

  template <std::size_t count>
  void expectEnum(const char* pointer, const std::array<std::string_view, count>& names) const {
    EXPECT_EQ(description["components"]["schemas"].at(Json::json_pointer(pointer)), Json(names));
  }

  const Json description = get("/openapi.json").json();
};

TEST_F(OpenApi, DescribesExactlyTheRealRoutesWithTheirParametersAndAccess) {
  std::size_t operations = 0;
  for (const Json& methods : description["paths"]) operations += methods.size();
  EXPECT_EQ(operations, admin::routes().size());

  const std::string page = readFile(LIVEPOOL_SOURCE_DIR "/docs/http-api.md");
  for (const auto& route : admin::routes()) {
    const std::string name = std::string(route.method) + " " + std::string(route.path);
    const Json& operation = description["paths"].at(route.path).at(admin::lowercase(route.method));
    std::set<std::string> described{""};
    for (const Json& parameter : operation.value("parameters", Json::array())) {
      if (resolved(parameter)["in"] == "query") described.emplace(resolved(parameter)["name"]);
    }
    std::set<std::string> real(route.queryParameters.begin(), route.queryParameters.end());
    real.emplace("");
    EXPECT_EQ(described, real) << name;
    EXPECT_EQ(operation.contains("security"), route.open) << name;
    EXPECT_THAT(page, HasSubstr("`" + name + "`"));
  }
}

TEST_F(OpenApi, DescribesEveryFieldAndEveryName) {
  const Json& fields = description["components"]["schemas"]["Config"]["properties"];
  EXPECT_EQ(fields.size(), get("/pools/orders/config").json().size());
  const std::string page = readFile(LIVEPOOL_SOURCE_DIR "/docs/config.md");
  for (const auto& field : configFields()) {
    EXPECT_EQ(fields.at(field.name).at("description"), field.description);
    EXPECT_THAT(page, HasSubstr("| `" + std::string(field.name) + "` |"));
    for (const auto alias : field.aliases) EXPECT_THAT(page, HasSubstr(std::string(alias)));
  }
  expectEnum("/Ending/properties/how/enum", Ending::howNames);
  expectEnum("/Growth/enum", growthNames);
  expectEnum("/Pool/properties/state/enum", runStateNames);
  expectEnum("/Diagnosis/properties/verdict/enum", verdictNames);
}

TEST_F(OpenApi, EveryJsonAnswerFitsItsSchema) {
  const auto timers = executors::newScheduledThreadPool("timers", 1);
  pools.add(*timers);
  patch(R"({"queueCapacity": 99})", "?revertAfter=1m");
  patch(R"({"queueCapacity": "unbounded", "growth": "adaptive"})", "?revertAfter=1h");
  const Gate gate;
  for (int i = 0; i < 9; ++i) orders.execute(gate.task());
  EXPECT_TRUE(eventually([&] { return !pools.find("orders")->growthDecisions().empty(); }));

  for (const auto& route : admin::routes()) {
    if (!route.path.starts_with("/pools")) continue;
    const Json& responses =
        description["paths"][route.path][admin::lowercase(route.method)]["responses"];
    for (const char* pool : {"orders", "timers", "absent"}) {
      std::string target(route.path);
      if (const auto at = target.find("{name}"); at != target.npos) target.replace(at, 6, pool);
      if (route.method != "GET") target += "?dryRun=true";
      const Reply reply = send({std::string(route.method), target, {}, "{}"});
      const Json response = resolved(responses[reply.status == 200 ? "200" : "default"]);
      EXPECT_EQ(mismatch(reply.json(), response["content"].at(reply.contentType)["schema"]), "")
          << target;
    }
  }
  gate.open();
}

TEST_F(OpenApi, ExplanationsAndRefusalsOfChangesFitTheirSchemas) {
  const auto expectFit = [&](const Reply& reply, const char* schema, const char* key) {
    EXPECT_EQ(mismatch(reply.json(), description["components"]["schemas"][schema]), "");
    EXPECT_FALSE(reply.json().value(key, Json()).empty()) << reply.body;
  };
  expectFit(patch(R"({"maxSize": 16})", "?explain&revertAfter=1h"), "Explanation", "temporary");
  expectFit(patch(R"({"coreSize": 12})"), "Problem", "longestSeconds");
  expectFit(patch(R"({"coreSize": "x"})"), "Problem", "errors");
  expectFit(patch("{}", "?explain&keep=2"), "Explanation", "ends");
}

}  // namespace
}  // namespace livepool::test
