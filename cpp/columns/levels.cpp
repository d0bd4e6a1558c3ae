#include "columns/levels.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <utility>

#include "columns/key_table.hpp"

namespace gramfit {
namespace {

constexpr Index block = 128;             // labels whose reads from memory overlap
constexpr Index cached_slots = 1 << 15;  // so few need neither fetching nor thrift

template <typename Word>
std::uint64_t load_word(const char* bytes) {
  Word word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

// The last word of a text overlaps the one before it, which spares a loop over bytes.
std::uint32_t hash_of(LabelView label) {
  const char* text = std::to_address(label.text.begin());
  const std::size_t length = label.text.size();
  std::uint64_t hash = static_cast<std::uint64_t>(label.number) + (length * golden_ratio);
  if (length >= 8) {
    for (std::size_t at = 0; at + 8 < length; at += 8) {
      hash = mix_bits(hash ^ load_word<std::uint64_t>(text + at));
    }
    hash ^= load_word<std::uint64_t>(text + length - 8);
  } else if (length >= 4) {
    hash ^= load_word<std::uint32_t>(text) | (load_word<std::uint32_t>(text + length - 4) << 32U);
  } else {
    for (const char byte : label.text) hash = std::rotl(hash, 8) ^ static_cast<std::uint8_t>(byte);
  }
  return static_cast<std::uint32_t>(mix_bits(hash));
}

// Calls `visit(labels, the position of the first)` for blocks of `label_at(0 ... count − 1)`.
template <typename LabelAt, typename Visit>
void for_each_block(Index count, LabelAt label_at, Visit visit) {
  std::array<LabelView, block> labels;
  for (Index first = 0; first < count; first += block) {
    const Index length = std::min(block, count - first);
    for (Index i = 0; i < length; ++i) labels[i] = label_at(first + i);
    visit(std::span<const LabelView>(labels).first(length), first);
  }
}

}  // namespace

// Numbers get an array if it has at most 8 places for each label, and lose it at twice that, so
// that they cannot change sides often. An array of a few million places may be sparser.
void LevelTable::admit_numbers(std::int64_t least, std::int64_t most, Index coming) {
  if (least > most) return;
  least_ = std::min(least_, least);
  most_ = std::max(most_, most);
  const std::uint64_t range =
      static_cast<std::uint64_t>(most_) - static_cast<std::uint64_t>(least_);
  const bool has_least = offset_of(least_) < by_number_.size();
  const bool has_most = offset_of(most_) < by_number_.size();
  if (has_least && has_most && range < by_number_.size()) return;
  const bool is_new = by_number_.empty();
  const Index places_each = Index{is_new ? 8 : 16} * (range < (std::uint64_t{1} << 23U) ? 4 : 1);
  if (std::cmp_greater(range, places_each * (size() + coming + 16))) {
    if (!is_new) hash_numbers();
    return;
  }
  if (is_new) first_unhashed_ = size();
  const auto margin = [&](bool sufficed) { return 8 + (range / (is_new || sufficed ? 32 : 2)); };
  first_number_ = static_cast<std::uint64_t>(least_) - margin(has_least);
  by_number_.assign(margin(has_least) + range + margin(has_most), -1);
  for (std::int32_t code = 0; const std::int64_t key : labels_.keys_) {
    if (key >= LabelView::least_number) by_number_[offset_of(key)] = code;
    ++code;
  }
}

void LevelTable::hash_numbers() {
  by_number_ = Codes();
  reserve_slots(size() - first_unhashed_);
  for (Index code = first_unhashed_; code < size(); ++code) {
    const LabelView label = labels_.view(code);
    if (!label.is_number()) continue;
    const std::uint32_t hash = hash_of(label);
    slots_[slot_of(label, hash)] = {static_cast<std::int32_t>(code), hash};
    ++slots_used_;
  }
}

void LevelTable::reserve_slots(Index more) {
  Index length = std::max<Index>(16, std::ssize(slots_));
  while (8 * (slots_used_ + more) > (length < cached_slots ? 2 : 5) * length) length *= 2;
  if (length == std::ssize(slots_)) return;
  const auto mask = static_cast<std::size_t>(length - 1);
  for (const Slot& slot : std::exchange(slots_, decltype(slots_)(length))) {
    if (slot.code < 0) continue;
    std::size_t place = slot.hash;
    while (slots_[place & mask].code >= 0) ++place;
    slots_[place & mask] = slot;
  }
}

inline std::size_t LevelTable::slot_of(LabelView label, std::uint32_t hash) const {
  const std::size_t mask = slots_.size() - 1;
  for (std::size_t place = hash;; ++place) {
    const auto [code, held] = slots_[place & mask];
    if (code < 0 || (held == hash && labels_.decode(labels_.keys_[code]) == label)) {
      return place & mask;
    }
  }
}

inline std::int32_t LevelTable::find(LabelView label, std::uint32_t hash) const {
  if (is_hashed(label)) return slots_.empty() ? -1 : slots_[slot_of(label, hash)].code;
  return offset_of(label.number) < by_number_.size() ? by_number_[offset_of(label.number)] : -1;
}

inline std::int32_t LevelTable::add_admitted(LabelView label, std::uint32_t hash) {
  Slot* slot = is_hashed(label) ? &slots_[slot_of(label, hash)] : nullptr;
  std::int32_t& code = slot != nullptr ? slot->code : by_number_[offset_of(label.number)];
  if (code >= 0) return code;
  labels_.push_back(label);
  if (slot != nullptr) {
    slot->hash = hash;
    ++slots_used_;
  }
  return code = static_cast<std::int32_t>(size() - 1);
}

// A probe reads a slot, then its key, then its text. Each is fetched for all the labels in turn.
void LevelTable::hash_and_fetch(std::span<const LabelView> labels, std::uint32_t* hashes) const {
  const std::size_t mask = slots_.size() - 1;
  const bool is_large = std::ssize(slots_) > cached_slots;
  for (std::size_t i = 0; i < labels.size(); ++i) {
    hashes[i] = is_hashed(labels[i]) ? hash_of(labels[i]) : 0;
    if (is_large) __builtin_prefetch(&slots_[hashes[i] & mask]);
    if (const std::uint64_t offset = offset_of(labels[i].number); offset < by_number_.size()) {
      __builtin_prefetch(&by_number_[offset]);
    }
  }
  if (!is_large) return;
  std::array<const std::int64_t*, block> keys;
  for (std::size_t i = 0; i < labels.size(); ++i) {
    std::int32_t code = 0;
    for (std::size_t step = 0; step < 3; ++step) {
      const Slot slot = slots_[(hashes[i] + step) & mask];
      code = std::max(code, slot.hash == hashes[i] ? slot.code : 0);
    }
    keys[i] = labels_.keys_.data() + code;
    __builtin_prefetch(keys[i]);
  }
  for (std::size_t i = 0; !labels_.text_.empty() && i < labels.size(); ++i) {
    if (*keys[i] < LabelView::least_number) __builtin_prefetch(labels_.place_of(*keys[i]) + 4);
  }
}

std::int32_t LevelTable::find(LabelView label) const { return find(label, hash_of(label)); }

std::int32_t LevelTable::add(LabelView label) {
  const std::uint32_t hash = hash_of(label);
  if (const std::int32_t code = find(label, hash); code >= 0) return code;
  if (label.is_number()) admit_numbers(label.number, label.number, 1);
  if (is_hashed(label)) reserve_slots(1);
  return add_admitted(label, hash);
}

void LevelTable::add_each(std::span<const LabelView> labels, std::int32_t* codes, Index coming) {
  for (Index first = 0; first < std::ssize(labels); first += block) {
    const auto some = labels.subspan(first, std::min(block, std::ssize(labels) - first));
    std::int64_t least = least_;
    std::int64_t most = most_;
    for (const LabelView& label : some) {
      least = std::min(least, label.is_number() ? label.number : least);
      most = std::max(most, label.number);
    }
    admit_numbers(least, most, coming - first);
    reserve_slots(std::ssize(some));
    std::array<std::uint32_t, block> hashes;
    hash_and_fetch(some, hashes.data());
    for (Index i = 0; i < std::ssize(some); ++i)
      codes[first + i] = add_admitted(some[i], hashes[i]);
  }
}

void LevelTable::add_each(std::span<const std::int64_t> numbers, std::int32_t* codes,
                          Index coming) {
  std::int64_t least = least_;
  std::int64_t most = most_;
  for (const std::int64_t number : numbers) {
    least = std::min(least, number);
    most = std::max(most, number);
  }
  admit_numbers(least, most, coming);
  const Index count = std::ssize(numbers);
  if (by_number_.empty()) {
    const auto label_at = [&](Index i) { return LabelView{numbers[i], {}}; };
    for_each_block(count, label_at, [&](std::span<const LabelView> labels, Index first) {
      add_each(labels, codes + first, 0);
    });
    return;
  }
  // All are looked up before any is added, since a branch on each would keep the reads apart.
  for (Index first = 0; first < count; first += 4 * block) {
    const Index last = std::min(first + (4 * block), count);
    std::int32_t signs = 0;
    for (Index i = first; i < last; ++i) signs |= codes[i] = by_number_[offset_of(numbers[i])];
    if (signs >= 0) continue;
    std::array<Index, 4 * block> absent;
    Index absent_count = 0;
    for (Index i = first; i < last; ++i) {
      absent[absent_count] = i;
      absent_count += Index{codes[i] < 0};
    }
    for (const Index i : std::span(absent).first(absent_count)) {
      codes[i] = add_admitted({numbers[i], {}}, 0);
    }
  }
}

std::vector<std::int32_t> LevelTable::add_chosen(const LabelList& list,
                                                 std::span<const std::int32_t> chosen) {
  std::vector<std::int32_t> codes(chosen.size());
  const Index count = std::ssize(chosen);
  if (list.text_.empty()) {
    std::array<std::int64_t, 4 * block> numbers;
    for (Index first = 0; first < count; first += std::ssize(numbers)) {
      const Index length = std::min(std::ssize(numbers), count - first);
      for (Index i = 0; i < length; ++i) numbers[i] = list.keys_[chosen[first + i]];
      add_each(std::span(numbers).first(length), &codes[first], count - first);
    }
    return codes;
  }
  const auto label_at = [&](Index i) { return list.view(chosen[i]); };
  for_each_block(count, label_at, [&](std::span<const LabelView> labels, Index first) {
    add_each(labels, &codes[first], count - first);
  });
  return codes;
}

std::vector<std::int32_t> LevelTable::add_each(const LabelList& list,
                                               std::span<const std::int32_t> chosen) {
  if (!list.dictionary_) return add_chosen(list, chosen);
  if (dictionary_ != list.dictionary_) {
    by_entry_.assign(list.dictionary_->size(), -1);
    dictionary_ = list.dictionary_;
  }
  std::vector<std::int32_t> entries;
  for (const std::int32_t code : chosen) {
    const auto entry = static_cast<std::int32_t>(list.keys_[code]);
    if (by_entry_[entry] < 0) entries.push_back(entry);
  }
  std::vector<std::int32_t> codes = add_chosen(*dictionary_, entries);
  for (std::size_t i = 0; i < entries.size(); ++i) by_entry_[entries[i]] = codes[i];
  codes.resize(chosen.size());
  for (std::size_t i = 0; i < chosen.size(); ++i) codes[i] = by_entry_[list.keys_[chosen[i]]];
  return codes;
}

std::vector<std::int32_t> LevelTable::add_each(const LabelList& list) {
  std::vector<std::int32_t> all(list.size());
  std::iota(all.begin(), all.end(), 0);
  return add_each(list, all);
}

std::vector<std::int32_t> LevelTable::find_each(const LabelList& list) const {
  std::vector<std::int32_t> codes(list.size());
  if (!by_number_.empty() && list.text_.empty() && !list.dictionary_) {
    std::ranges::transform(list.keys_, codes.begin(),
                           [&](std::int64_t number) { return find({number, {}}, 0); });
    return codes;
  }
  const auto label_at = [&](Index code) { return list.view(code); };
  for_each_block(list.size(), label_at, [&](std::span<const LabelView> labels, Index first) {
    std::array<std::uint32_t, block> hashes;
    hash_and_fetch(labels, hashes.data());
    for (Index i = 0; i < std::ssize(labels); ++i) codes[first + i] = find(labels[i], hashes[i]);
  });
  return codes;
}

void LevelTable::clear() {
  LevelTable empty;  // that keeps the memory
  labels_.clear();
  std::ranges::fill(slots_, Slot{});
  empty.labels_ = std::move(labels_);
  empty.slots_ = std::move(slots_);
  *this = std::move(empty);
}

}  // namespace gramfit
