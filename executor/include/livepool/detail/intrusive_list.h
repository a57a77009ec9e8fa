#pragma once

#include <utility>

namespace livepool::detail {

template <class Node>
struct ListHook {
  Node* previous = nullptr;
  Node* next = nullptr;
};

/// A doubly linked list through the member `hook` of its nodes. It owns none of them, and never
/// allocates.
template <class Node, auto hook>
class IntrusiveList {
 public:
  bool empty() const noexcept { return first_ == nullptr; }
  /// These two give null at the end.
  Node* front() const noexcept { return first_; }
  static Node* after(const Node& node) noexcept { return (node.*hook).next; }

  /// A null `next` stands for the end.
  void insertBefore(Node* next, Node& node) noexcept {
    Node* const previous = std::exchange(linkBack(next), &node);
    node.*hook = {previous, next};
    linkOn(previous) = &node;
  }
  void pushFront(Node& node) noexcept { insertBefore(first_, node); }
  void pushBack(Node& node) noexcept { insertBefore(nullptr, node); }
  void remove(Node& node) noexcept {
    const auto [previous, next] = node.*hook;
    linkOn(previous) = next;
    linkBack(next) = previous;
  }

  /// `matches` must not change the list.
  template <class Predicate>
  Node* find(Predicate matches) const {
    Node* node = first_;
    while (node != nullptr && !matches(*node)) node = after(*node);
    return node;
  }
  template <class Visit>
  void forEach(Visit visit) const {
    for (Node* node = first_; node != nullptr; node = after(*node)) visit(*node);
  }

 private:
  Node*& linkOn(Node* from) noexcept { return from != nullptr ? (from->*hook).next : first_; }
  Node*& linkBack(Node* from) noexcept { return from != nullptr ? (from->*hook).previous : last_; }

  Node* first_ = nullptr;
  Node* last_ = nullptr;
};

}  // namespace livepool::detail
