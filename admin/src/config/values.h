#pragma once

#include <livepool/duration.h>

#include <string_view>

/// The spellings of values. Each parser throws `InvalidConfig`, which names `field` and says what
/// would be accepted.
namespace livepool::admin {

/// A whole number from 0 up: `8`, `8.0`. `otherwise` is added to the advice.
int parseCount(std::string_view field, std::string_view text, std::string_view otherwise = {});

/// `250ms`, `1m30s`, `1.5h`, `PT1M`.
Duration parseDuration(std::string_view field, std::string_view text,
                       std::string_view otherwise = {});

/// The same, or a bare number of seconds.
Duration parseSeconds(std::string_view field, std::string_view text);

/// `true` or `false`, also as YAML 1.1 spells them.
bool parseFlag(std::string_view field, std::string_view text);

/// Blames a placeholder in `text`, if there is one, in place of `problem`.
[[noreturn]] void refuseValue(std::string_view field, std::string_view text,
                              std::string_view problem);

}  // namespace livepool::admin
