#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace livepool::admin {

using Names = std::vector<std::string_view>;

std::string lowercase(std::string_view text);
std::string_view trimmed(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);
std::string joined(const Names& names, std::string_view separator = ", ");

/// `name` without case, `-` or `_`: the form in which keys and names are compared.
std::string folded(std::string_view name);

/// A user's text, cut short and made printable, for a message.
std::string excerpt(std::string_view text);
/// The same in quotes.
std::string inQuotes(std::string_view text);

/// The name that `given` misses by a letter or two. Empty if none is that near, or two are as near.
std::string_view nearest(std::string_view given, const Names& names);
/// "; did you mean 'x'?", or nothing if none is near.
std::string suggestion(std::string_view given, const Names& names);

}  // namespace livepool::admin
