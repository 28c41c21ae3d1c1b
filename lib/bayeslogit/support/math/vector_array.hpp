// A fixed number of vectors, for the kernels. Highway includes this once for each instruction set, hence the toggle.
//
// std::array will not do. Its constructor is compiled for the plainest processor, and cannot inline that of a NEON
// vector.
#if defined(BAYESLOGIT_MATH_VECTOR_ARRAY_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef BAYESLOGIT_MATH_VECTOR_ARRAY_HPP
#undef BAYESLOGIT_MATH_VECTOR_ARRAY_HPP
#else
#define BAYESLOGIT_MATH_VECTOR_ARRAY_HPP
#endif

#include <cstddef>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace bayeslogit::kernels::HWY_NAMESPACE {

template <class Item, std::size_t count>
struct VectorArray {
  HWY_INLINE VectorArray() {}  // NOLINT(modernize-use-equals-default): a defaulted one would not be for this processor

  HWY_INLINE Item& operator[](std::size_t i) { return items[i]; }
  HWY_INLINE const Item& operator[](std::size_t i) const { return items[i]; }
  HWY_INLINE Item* begin() { return items; }
  HWY_INLINE Item* end() { return items + count; }

  Item items[count];  // NOLINT(modernize-avoid-c-arrays)
};

}  // namespace bayeslogit::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
