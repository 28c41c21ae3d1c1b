// Small questions about lists, and lists made from others. A `key` picks the part of an item that is compared.
#pragma once

#include <algorithm>
#include <functional>
#include <iterator>
#include <type_traits>
#include <vector>

namespace bayeslogit {

// The length of the list if the value is not in it.
template <class List, class Value, class Key = std::identity>
std::size_t index_of(const List& list, const Value& value, Key key = {}) {
  return std::ranges::find(list, value, key) - std::ranges::begin(list);
}

template <class List, class Value, class Key = std::identity>
bool contains(const List& list, const Value& value, Key key = {}) {
  return std::ranges::find(list, value, key) != std::ranges::end(list);
}

template <class List, class Values>
bool contains_all(const List& list, const Values& values) {
  return std::ranges::all_of(values, [&](const auto& value) { return contains(list, value); });
}

template <class Item>
void add_once(std::vector<Item>& list, const Item& item) {
  if (!contains(list, item)) list.push_back(item);
}

template <class Item, class List>
void append(std::vector<Item>& list, const List& more) {
  list.insert(list.end(), std::ranges::begin(more), std::ranges::end(more));
}

// The function's value for each item, in order.
template <class List, class Function>
auto mapped(const List& list, Function function) {
  std::vector<std::decay_t<std::invoke_result_t<Function&, decltype(*std::ranges::begin(list))>>> values;
  values.reserve(std::ranges::size(list));
  for (const auto& item : list) values.push_back(std::invoke(function, item));
  return values;
}

}  // namespace bayeslogit
