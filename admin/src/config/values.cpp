#include "config/values.h"

#include <livepool/errors.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <limits>
#include <ranges>
#include <span>
#include <string>

#include "config/spring.h"
#include "text/spelling.h"

namespace livepool::admin {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view digits = "0123456789";

struct Unit {
  std::chrono::nanoseconds length;
  /// Each has a space on both sides.
  std::string_view names;
};

constexpr Unit plainUnits[] = {
    {24h, " d day days "},
    {1h, " h hr hour hours "},
    {1min, " m min mins minute minutes "},
    {1s, " s sec secs second seconds "},
    {1ms, " ms millis millisecond milliseconds "},
    {1us, " us \u00b5s \u03bcs "},
    {1ns, " ns "},
};
constexpr Unit isoDateUnits[] = {{24h, " d "}};
constexpr Unit isoTimeUnits[] = {{1h, " h "}, {1min, " m "}, {1s, " s "}};

/// Removes and returns the first `length` characters, or all if there are fewer.
std::string_view take(std::string_view& text, std::size_t length) {
  const auto front = text.substr(0, length);
  text.remove_prefix(front.size());
  return front;
}

/// Adds up terms such as `1m` and `30.5s`, exactly. It stops at `off`, which no duration reaches.
class DurationSum {
 public:
  /// False unless `text` is terms whose units descend, as they do in `units`.
  bool addTerms(std::string_view text, std::span<const Unit> units) {
    while (!text.empty()) {
      const auto whole = take(text, text.find_first_not_of(digits));
      const bool hasPoint = text.starts_with('.');
      const auto fraction = hasPoint ? take(text, text.find_first_not_of(digits, 1)).substr(1) : "";
      if (hasPoint ? fraction.empty() : whole.empty()) return false;

      const auto name = trimmed(take(text, text.find_first_of(digits)));
      if (name.contains(' ')) return false;
      const auto unit = std::ranges::find_if(units, [&](const Unit& candidate) {
        return candidate.names.contains(" " + std::string(name) + " ");
      });
      if (unit == units.end()) return false;
      addTerm(whole, fraction, unit->length.count());
      units = {unit + 1, units.end()};
    }
    return true;
  }

  bool addIso(std::string_view text) {
    const auto date = take(text, text.find('t'));
    if (text == "t" || (date.empty() && text.empty())) return false;
    take(text, 1);
    return addTerms(date, isoDateUnits) && addTerms(text, isoTimeUnits);
  }

  Duration total() const { return std::chrono::nanoseconds(nanos_); }

 private:
  void addTerm(std::string_view whole, std::string_view fraction, std::int64_t unit) {
    std::int64_t count = 0;
    const auto error = std::from_chars(whole.begin(), whole.end(), count).ec;
    // Long multiplication from the last digit, rounding up, so that no wait becomes zero.
    std::int64_t part = 0;
    for (const char digit : std::views::reverse(fraction)) {
      part = (part + (digit - '0') * unit + 9) / 10;
    }
    if (error == std::errc::result_out_of_range || __builtin_mul_overflow(count, unit, &count) ||
        __builtin_add_overflow(nanos_, count, &nanos_) ||
        __builtin_add_overflow(nanos_, part, &nanos_)) {
      nanos_ = off.count();
    }
  }

  std::int64_t nanos_ = 0;
};

bool isBareNumber(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789.") == std::string_view::npos;
}

/// Refuses numbers that readers take in two ways: `010` is octal in YAML 1.1, and `1.000` is a
/// thousand in much of the world.
void refuseAmbiguous(std::string_view field, std::string_view text) {
  if (text.size() > 1 && text[0] == '0' && digits.contains(text[1])) {
    refuseValue(field, text, "could be octal; write it without the leading zero");
  }
  if (text.size() <= 7 && text.ends_with(".000") && !text.starts_with('0')) {
    refuseValue(field, text, "could mean thousands; write it with digits alone");
  }
}

}  // namespace

void refuseValue(std::string_view field, std::string_view text, std::string_view problem) {
  if (spring::hasPlaceholder(text)) throw spring::placeholderFault(field, text);
  throw InvalidConfig(std::string(field), inQuotes(text) + " " + std::string(problem));
}

int parseCount(std::string_view field, std::string_view text, std::string_view otherwise) {
  text = trimmed(text);
  if (text.starts_with('+')) text.remove_prefix(1);
  const std::string advice = "; write a whole number from 0 up" + std::string(otherwise);
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc{} || end != text.end() || !std::isfinite(number)) {
    refuseValue(field, text, "is not a number" + advice);
  }
  if (std::signbit(number)) refuseValue(field, text, "is negative" + advice);
  if (number != std::floor(number)) refuseValue(field, text, "has a fraction" + advice);
  if (number > std::numeric_limits<int>::max()) {
    refuseValue(field, text, "is too large; write at most 2147483647" + std::string(otherwise));
  }
  refuseAmbiguous(field, text);
  return static_cast<int>(number);
}

Duration parseDuration(std::string_view field, std::string_view text, std::string_view otherwise) {
  text = trimmed(text);
  const std::string advice =
      "; write a duration such as 250ms, 60s, 1m30s or PT1M" + std::string(otherwise);
  if (isBareNumber(text)) refuseValue(field, text, "has no unit" + advice);
  if (text.starts_with('-')) refuseValue(field, text, "is negative" + advice);

  const std::string lower = lowercase(text);
  DurationSum sum;
  const bool valid = lower.starts_with('p') ? sum.addIso(std::string_view(lower).substr(1))
                                            : !lower.empty() && sum.addTerms(lower, plainUnits);
  if (!valid) refuseValue(field, text, "is not a duration" + advice);
  if (sum.total() == off) refuseValue(field, text, "is longer than 290 years" + advice);
  return sum.total();
}

Duration parseSeconds(std::string_view field, std::string_view text) {
  text = trimmed(text);
  if (!isBareNumber(text)) return parseDuration(field, text, ", or a number of seconds");
  refuseAmbiguous(field, text);
  return parseDuration(field, std::string(text) + "s");
}

bool parseFlag(std::string_view field, std::string_view text) {
  const std::string word = lowercase(trimmed(text));
  if (word == "true" || word == "yes" || word == "on") return true;
  if (word == "false" || word == "no" || word == "off") return false;
  refuseValue(field, text, "is neither true nor false");
}

}  // namespace livepool::admin
