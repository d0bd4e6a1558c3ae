#include "accumulate/sparse_products.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "accumulate/range.hpp"
#include "accumulate/shift.hpp"
#include "kernels/exact_gram.hpp"

namespace gramfit {
namespace {

// Σ w x² is at most 8 times the centred sum if the nonzeros have no more than this share of w.
constexpr double most_weight_share = 7.0 / 8;

// Equal products round the same way each time, so a long sum of them is made in blocks.
constexpr Index terms_in_block = 1024;

constexpr Index gathered_rows = 256;
constexpr Index fetched_entries = 8;
constexpr Index columns_in_task = 64;

class SparseSummer {
 public:
  SparseSummer(const SparseDesign& design, const std::vector<double>& weights, Moments& moments,
               Job& job)
      : design_(design),
        block_(design.block),
        weights_(weights),
        moments_(moments),
        job_(job),
        sparse_(design.dense_columns),
        filled_(design.others),
        starts_(block_.width + 1),
        has_nonzero_(design.plan.width()) {}

  bool sum() {
    sort_columns();
    for (const Index j : filled_) moments_.shift()[j] = j == 0 ? 0 : choose_shift(j);
    add_filled_products();
    job_.share(round_up(block_.width, columns_in_task) / columns_in_task, [&](Index task) {
      const Index first = task * columns_in_task;
      add_column_products(first, std::min(first + columns_in_task, block_.width));
    });
    for (Index j = 1; j < design_.plan.width(); ++j) {
      if (has_nonzero_[j] && column_norm(moments_, j) < least_magnitude) return false;
    }
    return is_near_centre(moments_);
  }

 private:
  struct Entry {
    std::uint32_t row;
    std::uint32_t position;
  };

  // Finds the filled columns, and makes room for the entries of the others.
  void sort_columns() {
    std::vector<double> nonzero_weight(block_.width);
    for (Index row = 0; row < block_.rows(); ++row) {
      const double weight = weights_[row];
      for (Index i = block_.starts[row]; weight != 0 && i < block_.starts[row + 1]; ++i) {
        ++starts_[block_.columns[i] + 1];
        nonzero_weight[block_.columns[i]] += block_.values[i] == 0 ? 0 : weight;
      }
    }
    for (Index column = 0; column < block_.width; ++column) {
      Index& j = sparse_[column];
      has_nonzero_[j] = nonzero_weight[column] > 0;
      if (j != 0 && nonzero_weight[column] > most_weight_share * moments_.totals.weight) {
        filled_.push_back(std::exchange(j, 0));
      }
      if (j == 0) starts_[column + 1] = 0;
    }
    filled_.push_back(0);
    std::ranges::sort(filled_);
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    entries_.resize(starts_.back());
  }

  // The weighted mean, which is exact for a constant.
  double choose_shift(Index j) {
    std::vector<double> values(block_.rows());
    read_numbers(design_.column(j), 0, block_.rows(), values.data());
    if (heaviest_ == none) heaviest_ = std::ranges::max_element(weights_) - weights_.begin();
    const double base = values[heaviest_];
    double sum = 0;
    bool varies = false;
    for (Index row = 0; row < block_.rows(); ++row) {
      const double difference = weights_[row] == 0 ? 0 : values[row] - base;
      sum += weights_[row] * difference;
      varies |= difference != 0;
    }
    has_nonzero_[j] = varies || base != 0;
    return base + (sum / moments_.totals.weight);
  }

  // The products of filled columns with all columns. Meanwhile it lists the others' entries.
  void add_filled_products() {
    const Index count = std::ssize(filled_);
    const Index height = design_.plan.dense_shape.height();
    const Trapezoid shape(std::ranges::lower_bound(filled_, height) - filled_.begin(), count, true);
    Buffer among_filled(shape.size());
    const auto scales = [](double weight) { return weight != 0 && weight != 1; };
    ExactGram kernel(gathered_rows, count, std::ranges::any_of(weights_, scales));
    const Panel column(gathered_rows, 1);
    std::fill_n(column[0], gathered_rows, 0);
    DoubleDoubleMatrix shifted(gathered_rows, count);
    DoubleDoubleMatrix recent(block_.width, count);
    std::vector<Index> ends = starts_;
    for (Index first = 0; first < block_.rows(); first += gathered_rows) {
      job_.check();
      const Index rows = std::min(gathered_rows, block_.rows() - first);
      for (Index f = 0; f < count; ++f) {
        if (f > 0) read_numbers(design_.column(filled_[f]), first, rows, column[0]);
        const double* values = f == 0 ? ones.data() : column[0];
        const double shift = moments_.shift()[filled_[f]];
        kernel.set_column(f, values, nullptr, shift, &weights_[first], rows);
        for (Index row = 0; row < rows; ++row) shifted[row].set(f, exact_sum(values[row], -shift));
      }
      kernel.add_to(shape, among_filled.data(), rows);
      for (Index row = 0; row < rows; ++row) add_row(first + row, shifted[row], recent, ends);
    }
    for (Index c = 0; c < block_.width; ++c) {
      if (sparse_[c] != 0) move_filled_sums(c, recent[c]);
    }
    for (Index a = 0; a < count; ++a) {
      for (Index b = a; b < (a < shape.height() ? count : a + 1); ++b) {
        add(filled_[a], filled_[b], shape.at(among_filled.data(), a, b));
      }
    }
  }

  void add_row(Index row, ConstDoubleDoubleRow shifted, DoubleDoubleMatrix& recent,
               std::vector<Index>& ends) {
    const double weight = weights_[row];
    const Index count = std::ssize(filled_);
    const Index end = weight == 0 ? 0 : block_.starts[row + 1];
    for (Index i = block_.starts[row]; i < end; ++i) {
      const Index column = block_.columns[i];
      if (sparse_[column] == 0) continue;
      const Index place = ends[column]++;
      entries_[place] = {static_cast<std::uint32_t>(row), static_cast<std::uint32_t>(i)};
      add_scaled(recent[column], exact_product(weight, block_.values[i]), shifted, 0, count);
      if (place % terms_in_block == 0) move_filled_sums(column, recent[column]);
    }
  }

  void move_filled_sums(Index column, DoubleDoubleRow sums) {
    for (Index f = 0; f < std::ssize(filled_); ++f) {
      add(sparse_[column], filled_[f], sums[f]);
      sums.set(f, {});
    }
  }

  // Gustavson's product: a row of the sums stays in the cache while its column's rows are visited.
  // Each sum belongs to one column, so threads may share the columns.
  void add_column_products(Index first, Index last) {
    std::vector<DoubleDouble> recent(block_.width);
    for (Index column = first; column < last; ++column) {
      for (Index start = starts_[column]; start < starts_[column + 1]; start += terms_in_block) {
        job_.check();
        add_entries(start, std::min(start + terms_in_block, starts_[column + 1]), recent.data());
        for (Index other = column; other < block_.width; ++other) {
          if (recent[other].high == 0) continue;
          const DoubleDouble sum = std::exchange(recent[other], {});
          if (sparse_[other] != 0) add(sparse_[column], sparse_[other], sum);
        }
      }
    }
  }

  // Adds the products of each entry with the rest of its row.
  void add_entries(Index first, Index last, DoubleDouble* sums) const {
    const std::int32_t* columns = block_.columns;
    const double* values = block_.values;
    const Index final = std::ssize(entries_) - 1;
    for (Index place = first; place < last; ++place) {
      const Entry coming = entries_[std::min(place + fetched_entries, final)];
      __builtin_prefetch(columns + coming.position);
      __builtin_prefetch(values + coming.position);
      __builtin_prefetch(values + std::min<Index>(coming.position + 7, block_.stored()));
      __builtin_prefetch(&block_.starts[coming.row + 1]);
      __builtin_prefetch(&weights_[coming.row]);
      const auto [row, position] = entries_[place];
      const DoubleDouble scaled = exact_product(weights_[row], values[position]);
      for (Index i = position, end = block_.starts[row + 1]; i < end; ++i) {
        DoubleDouble product = exact_product(scaled.high, values[i]);
        product.low = multiply_add(scaled.low, values[i], product.low);
        sums[columns[i]] = sums[columns[i]] + product;
      }
    }
  }

  void add(Index one, Index other, DoubleDouble value) {
    const Trapezoid& shape = design_.plan.dense_shape;
    const auto [a, b] = std::minmax(one, other);
    if (a < shape.height()) {
      shape.row(moments_.dense(), a).add(b, value);
    } else if (a == b) {
      shape.diagonal(moments_.dense()).add(a, value);
    }
  }

  const SparseDesign& design_;
  const SparseBlock& block_;
  const std::vector<double>& weights_;
  Moments& moments_;
  Job& job_;
  std::vector<Index> sparse_;  // each of the matrix's columns as a dense column; 0 if filled
  std::vector<Index> filled_;  // dense columns, in ascending order from the constant
  std::vector<Index> starts_;  // of the entries of each of the matrix's columns
  std::vector<Entry, LineAllocator<Entry>> entries_;
  std::vector<bool> has_nonzero_;  // by dense column
  Index heaviest_ = none;
};

}  // namespace

bool add_sparse_products(const SparseDesign& design, const std::vector<double>& weights,
                         Moments& moments, Job& job) {
  return SparseSummer(design, weights, moments, job).sum();
}

}  // namespace gramfit
