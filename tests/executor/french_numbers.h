#pragma once

#include <clocale>
#include <cstdlib>
#include <locale>

#include "support/process.h"

namespace livepool::test {

/// While it exists, the global C and C++ locales write 1234.5 as "1 234,5". It brings its own
/// definition, since a machine need have no locale installed. Make it before any thread.
class FrenchNumbers {
 public:
  FrenchNumbers() {
    const Finished compiled = run(
        {"localedef", "--force", "--charmap",
         files_.write("charmap", "CHARMAP\n<U0000>..<U007F> \\x00\nEND CHARMAP\n"), "--inputfile",
         files_.write("source",
                      "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \" \"\ngrouping 3\n"
                      "END LC_NUMERIC\n"),
         files_ / "commas"});
    setenv("LOCPATH", files_.path().c_str(), 1);
    EXPECT_NE(std::setlocale(LC_NUMERIC, "commas"), nullptr) << compiled;
    unsetenv("LOCPATH");
    std::locale::global(std::locale(std::locale::classic(), new Punctuation));
  }
  ~FrenchNumbers() { std::locale::global(std::locale::classic()); }
  FrenchNumbers(const FrenchNumbers&) = delete;
  FrenchNumbers& operator=(const FrenchNumbers&) = delete;

 private:
  struct Punctuation : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    char do_thousands_sep() const override { return ' '; }
    std::string do_grouping() const override { return "\3"; }
  };

  TempDir files_;
};

}  // namespace livepool::test
