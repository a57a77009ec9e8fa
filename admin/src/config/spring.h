#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "config/map_reader.h"

/// Recognises what Spring's files may hold and livepool does not follow, so that a message can name
/// it. Nothing here decides whether a document loads.
namespace livepool::admin::spring {

/// Whether `value` has a `${...}`.
bool hasPlaceholder(std::string_view value);
InvalidConfig placeholderFault(std::string_view field, std::string_view value);

/// The complaint about pools in `document`, if Spring would use it only under some profile or on
/// some platform.
std::optional<DocumentError> profileIn(const YamlNode& document);

/// The complaint about `text`, if it starts as a `.properties` file does.
std::optional<DocumentError> propertiesIn(std::string_view text);

/// The complaint about `document`, if it configures one of Spring Boot's own executors.
std::optional<DocumentError> bootLayoutIn(const YamlNode& document);

/// The same, if `key`, one of the `sections` under `root`, is a part of such an executor.
std::optional<DocumentError> bootLayoutAt(std::string_view root, std::string_view key, int line,
                                          const std::vector<MapEntry>& sections = {});

}  // namespace livepool::admin::spring
