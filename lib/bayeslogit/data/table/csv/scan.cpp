// Text is classified 64 bytes at a time into bit masks, after Langdale and Lemire's simdjson.
#include "bayeslogit/data/table/csv/scan.hpp"

#include <array>
#include <bit>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "bayeslogit/data/table/csv/scan.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace bayeslogit::kernels::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Mask = std::uint64_t;
using Tag = hn::CappedTag<std::int8_t, 64>;
constexpr Tag d;
constexpr std::size_t lanes = hn::MaxLanes(d);

class Window {
 public:
  HWY_INLINE Window(std::string_view text, std::size_t at)
      : bytes_(reinterpret_cast<const std::int8_t*>(text.data() + at)),
        inside_(text.size() - at >= 64 ? ~Mask{0} : (Mask{1} << (text.size() - at)) - 1) {}

  HWY_INLINE Mask equal(char byte) const {
    Mask mask = 0;
    for (std::size_t i = 0; i < 64; i += lanes) {
      mask |= bits(hn::Eq(hn::LoadU(d, bytes_ + i), hn::Set(d, static_cast<std::int8_t>(byte)))) << i;
    }
    return mask & inside_;
  }

  HWY_INLINE Mask nul_or_high() const {
    Mask mask = 0;
    for (std::size_t i = 0; i < 64; i += lanes) mask |= bits(hn::Lt(hn::LoadU(d, bytes_ + i), hn::Set(d, 1))) << i;
    return mask & inside_;
  }

 private:
  static HWY_INLINE Mask bits(hn::Mask<Tag> lanes_set) {
    Mask mask = 0;
    hn::StoreMaskBits(d, lanes_set, reinterpret_cast<std::uint8_t*>(&mask));
    return mask;
  }

  const std::int8_t* bytes_;
  Mask inside_;
};

// Sets the bits from each opening quote up to its closing one. `carry` is all ones if the window starts in quotes.
HWY_INLINE Mask quoted_spans(Mask quotes, Mask& carry) {
  for (int shift = 1; shift < 64; shift *= 2) quotes ^= quotes << shift;
  quotes ^= carry;
  carry = 0 - (quotes >> 63);
  return quotes;
}

HWY_INLINE Mask is_one_of(char byte, char a, char b, char c) { return byte == a || byte == b || byte == c ? 1 : 0; }

Survey survey(std::string_view text, char delimiter) {
  Survey result;
  std::size_t lines = 0;
  Mask carry = 0;
  for (std::size_t at = 0; at < text.size(); at += 64) {
    const Window window(text, at);
    Mask line_ends = window.equal('\n');
    const Mask returns = window.equal('\r');
    if (returns != 0) {
      const Mask feed_follows = at + 64 < text.size() && text[at + 64] == '\n' ? Mask{1} << 63 : 0;
      line_ends |= returns & ~(line_ends >> 1 | feed_follows);
    }
    Mask record_ends = line_ends;
    if (const Mask quotes = window.equal('"'); (quotes | carry) != 0) {
      const Mask quoted = quoted_spans(quotes, carry);
      const Mask first = at == 0 || text[at - 1] == '"' ? 1 : is_one_of(text[at - 1], delimiter, '\n', '\r');
      const Mask may_open = (window.equal(delimiter) | line_ends | quotes) << 1 | first;
      if ((quotes & quoted & ~may_open) != 0) return {0, 0, true};
      record_ends &= ~quoted;
    }
    if (record_ends != 0) {
      const int past_last = std::countl_zero(record_ends);
      result.end = at + 64 - past_last;
      result.lines = lines + hwy::PopCount(line_ends << past_last);
    }
    lines += hwy::PopCount(line_ends);
  }
  return result;
}

// Both ways write past the last position, which costs less than a mispredicted branch.
HWY_INLINE std::uint32_t* append_positions(Mask mask, std::uint32_t base, std::uint32_t* out) {
#if HWY_TARGET <= HWY_AVX3
  const hn::FixedTag<std::uint32_t, 16> d32;
  for (int first = 0; first < 64; first += 16) {
    const auto part = static_cast<std::uint16_t>(mask >> first);
    const auto chosen = hn::LoadMaskBits(d32, reinterpret_cast<const std::uint8_t*>(&part));
    hn::StoreU(hn::Compress(hn::Add(hn::Iota(d32, first), hn::Set(d32, base)), chosen), d32, out);
    out += hwy::PopCount(part);
  }
  return out;
#else
  std::uint32_t* const end = out + hwy::PopCount(mask);
  while (out < end) {
    for (int i = 0; i < 10; ++i) {
      *out++ = base + hwy::Num0BitsBelowLS1Bit_Nonzero64(mask | Mask{1} << 63);
      mask &= mask - 1;
    }
  }
  return end;
#endif
}

Separators find_separators(std::string_view text, char delimiter, std::vector<std::uint32_t>& starts) {
  Separators result;
  Mask carry = 0;
  Mask odd = 0;
  Mask unusual = 0;
  starts.resize(std::max<std::size_t>(starts.size(), 256));
  starts[0] = 0;
  std::uint32_t* out = starts.data() + 1;
  for (std::size_t at = 0; at < text.size(); at += 64) {
    if (starts.data() + starts.size() - out < 80) {
      const std::size_t used = out - starts.data();
      starts.resize(starts.size() * 3 / 2);
      out = starts.data() + used;
    }
    const Window window(text, at);
    const char next = at + 64 < text.size() ? text[at + 64] : '\0';
    const Mask feeds = window.equal('\n');
    const Mask returns = window.equal('\r');
    Mask separators = window.equal(delimiter) | feeds;
    unusual |= window.nul_or_high();
    odd |= returns & ~(feeds >> 1 | Mask{next == '\n'} << 63);
    if (const Mask quotes = window.equal('"'); (quotes | carry) != 0) {
      const Mask quoted = quoted_spans(quotes, carry);
      const Mask cell_starts = separators << 1 | (at == 0 ? 1 : is_one_of(text[at - 1], delimiter, '\n', '\n'));
      const Mask cell_ends = (separators | returns) >> 1 | is_one_of(next, delimiter, '\n', '\r') << 63;
      odd |= (quotes & quoted & ~cell_starts) | (quotes & ~quoted & ~cell_ends) | (feeds & quoted);
      separators &= ~quoted;
    }
    result.lines += hwy::PopCount(feeds);
    out = append_positions(separators, at + 1, out);
  }
  result.count = out - starts.data() - 1;
  result.plain = (odd | carry) == 0;
  result.ascii = unusual == 0;
  return result;
}

}  // namespace bayeslogit::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "bayeslogit/support/math/dispatch.hpp"

namespace bayeslogit::kernels {

Survey survey(std::string_view text, char delimiter) { return BEST_VERSION(survey)(text, delimiter); }

Separators find_separators(std::string_view text, char delimiter, std::vector<std::uint32_t>& starts) {
  return BEST_VERSION(find_separators)(text, delimiter, starts);
}

}  // namespace bayeslogit::kernels
#endif
