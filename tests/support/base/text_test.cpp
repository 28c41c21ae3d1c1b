#include <doctest/doctest.h>

#include "bayeslogit/support/base/base64.hpp"
#include "bayeslogit/support/base/name_index.hpp"
#include "bayeslogit/support/base/text.hpp"
#include "harness/refusal.hpp"

namespace bayeslogit::testing {
namespace {

TEST_CASE("text is validated, trimmed and normalised") {
  CHECK(first_invalid_byte("aé東😀") == std::string::npos);
  for (const std::string bad : {"\xE9z", "\xC0\x80", "\xED\xA0\x80", "\xE6\x9D", "\xFF"})
    CHECK(first_invalid_byte("é" + bad) == 2);
  CHECK(first_invalid_byte({"a\0b", 3}) == 1);
  CHECK(trimmed(" \t\u00A0a b\u3000\r\n") == "a b");
  CHECK(trimmed("voilà") == "voilà");  // ends in the last byte of a no-break space
  CHECK(trimmed("  ").empty());
  CHECK(nfc("e\u0301") == "\u00E9");
  std::string marks = "e";
  std::string accents;
  for (int i = 0; i < 1000; ++i) {
    marks += "\u0301\u0323";
    accents += "e\u0301";
  }
  CHECK(nfc(marks) == marks);  // sorting them would take quadratic time
  CHECK(nfc(accents).size() == 2000);
  CHECK(case_folded("Straße ÉZ") == "strasse éz");
  CHECK(skeleton("Ｎew-York. ") == "newyork");
}

TEST_CASE("text in messages is harmless, short and readable") {
  CHECK(printable("a\n\t\x1b[1m\xFF\u202Eé") == "a\\n\\t\\x1b[1m\\xff\\u202eé");
  CHECK(display_width("a東e\u0301") == 4);
  CHECK(shortened("abcdef", 6) == "abcdef");
  for (const char* text : {"abcdefghij", "東京東京東京"}) {
    CHECK(shortened(text, 7).ends_with("…"));
    CHECK(display_width(shortened(text, 7)) <= 7);
  }
  CHECK(listed(Strings{"a"}) == "a");
  CHECK(listed(Strings{"a", "b", "c"}, 2) == "a, b and c");
  CHECK(quoted_list(Strings{"a", "b", "c", "d"}, 2) == "'a', 'b' and 2 more");
  CHECK(with_commas(999) == "999");
  CHECK(with_commas(-123456) == "-123,456");
  CHECK(with_commas(1234567) == "1,234,567");
  CHECK(counted(1, "row") == "1 row");
  CHECK(counted(2.5, "row") == "2.5 rows");
}

TEST_CASE("a name matches exactly, else in the only other letter case, else gets a suggestion") {
  const Strings names{"age", "Age", "weight", "caf\u00E9"};
  CHECK(find_name(names, "Age") == 1);
  CHECK(find_name(names, "WEIGHT") == 2);
  CHECK(find_name(names, "cafe\u0301") == 3);
  CHECK(!find_name(names, "AGE"));
  NameIndex index(names);
  for (const char* name : {"Age", "WEIGHT", "cafe\u0301", "AGE", "other"})
    CHECK(index.find(name) == find_name(names, name));
  CHECK(suggestion(names, "wieght") == " Did you mean 'weight'?");
  CHECK(suggestion(names, "smoker").empty());
}

TEST_CASE("base64 gives the examples of RFC 4648, and refuses other letters") {
  const Strings encoded{"", "Zg==", "Zm8=", "Zm9v", "Zm9vYg==", "Zm9vYmE=", "Zm9vYmFy"};
  std::array<std::byte, 6> decoded{};
  for (std::size_t size = 0; size < encoded.size(); ++size) {
    const auto bytes = std::as_bytes(std::span("foobar", size));
    CHECK(to_base64(bytes) == encoded[size]);
    CHECK(std::ranges::equal(std::span(decoded.data(), from_base64(encoded[size], decoded.data())), bytes));
  }
  for (const char* bad : {"Zg=", "Z===", "Zg==Zg==", "Zm9\xFF", "Zm 9"})
    CHECK_THROWS_AS(from_base64(bad, decoded.data()), std::invalid_argument);
}

TEST_CASE("a list is split at the commas outside quotes, and a lone quote is text") {
  using Items = std::vector<std::string>;
  CHECK(list_items(R"(a,"b, c", "d ""e""",`f,g`,,)") == Items{"a", "b, c", R"(d "e")", "f,g"});
  CHECK(list_items(R"(x="a,b","y,z"=1)") == Items{"x=a,b", "y,z=1"});
  CHECK(list_items(R"(5",6","a"b,"c)") == Items{R"(5")", R"(6")", R"("a"b)", R"("c)"});
  CHECK(split_list(R"(bins(x, 1),"a,b")", true) == Items{"bins(x, 1)", "`a,b`"});
}

}  // namespace
}  // namespace bayeslogit::testing
