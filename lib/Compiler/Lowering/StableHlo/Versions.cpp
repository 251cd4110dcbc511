#include "lib/Compiler/Lowering/StableHlo/Versions.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

namespace kiln::lowering::hlo {
namespace {

/// Ops, and attributes that each of them has. An op may be in several rows.
constexpr std::pair<llvm::StringLiteral, llvm::StringLiteral> kRows[] = {
    {"abs_v1 add_v1 and_v1 atan2_v1 bitcast_convert_v1 case_v1 cbrt_v1 ceil_v1 "
     "clamp_v1 complex_v1 convert_v1 cosine_v1 count_leading_zeros_v1 "
     "divide_v1 "
     "dynamic_pad_v1 dynamic_reshape_v1 dynamic_update_slice_v1 "
     "exponential_minus_one_v1 exponential_v1 floor_v1 if_v1 imag_v1 "
     "is_finite_v1 log_plus_one_v1 log_v1 logistic_v1 maximum_v1 minimum_v1 "
     "multiply_v1 negate_v1 not_v1 optimization_barrier_v1 or_v1 popcnt_v1 "
     "power_v1 real_dynamic_slice_v1 real_v1 remainder_v1 reshape_v1 return_v1 "
     "round_nearest_afz_v1 round_nearest_even_v1 rsqrt_v1 select_v1 "
     "shift_left_v1 shift_right_arithmetic_v1 shift_right_logical_v1 sign_v1 "
     "sine_v1 sqrt_v1 subtract_v1 tan_v1 tanh_v1 while_v1 xor_v1",
     ""},
    {"cbrt_v2 cosine_v2 exponential_minus_one_v2 exponential_v2 "
     "log_plus_one_v2 log_v2 logistic_v2 rsqrt_v2 sine_v2 sqrt_v2 tan_v2 "
     "tanh_v2",
     "result_accuracy"},
    {"broadcast_in_dim_v1 dynamic_broadcast_in_dim_v1", "broadcast_dimensions"},
    {"dynamic_broadcast_in_dim_v1",
     "known_expanding_dimensions known_nonexpanding_dimensions"},
    {"call_v1", "callee"},
    {"cholesky_v1", "lower"},
    {"compare_v1", "comparison_direction compare_type"},
    {"composite_v1 composite_v2",
     "name composite_attributes decomposition version"},
    {"concatenate_v1 get_dimension_size_v1 sort_v1", "dimension"},
    {"constant_v1", "value"},
    {"convolution_v1 dynamic_conv_v2",
     "window_strides lhs_dilation rhs_dilation window_reversal "
     "input_batch_dimension input_feature_dimension input_spatial_dimensions "
     "kernel_input_feature_dimension kernel_output_feature_dimension "
     "kernel_spatial_dimensions output_batch_dimension "
     "output_feature_dimension "
     "output_spatial_dimensions feature_group_count batch_group_count "
     "precision_config"},
    {"convolution_v1 reduce_window_v1 select_and_scatter_v1", "padding"},
    {"custom_call_v1 custom_call_v2",
     "call_target_name has_side_effect backend_config api_version "
     "called_computations operand_layouts result_layouts "
     "output_operand_aliases"},
    {"custom_call_v2", "result_tilings"},
    {"dot_general_v1 dot_general_v2",
     "lhs_batching_dimensions rhs_batching_dimensions "
     "lhs_contracting_dimensions "
     "rhs_contracting_dimensions precision_config"},
    {"dot_general_v2", "lhs_precision_type rhs_precision_type "
                       "accumulation_type lhs_component_count "
                       "rhs_component_count num_primitive_operations "
                       "allow_imprecise_accumulation"},
    {"dynamic_iota_v1 iota_v1", "iota_dimension"},
    {"dynamic_slice_v1 gather_v1 gather_v2", "slice_sizes"},
    {"fft_v1", "fft_type fft_length"},
    {"func_v1", "sym_name function_type sym_visibility arg_attrs res_attrs"},
    {"gather_v1 gather_v2 dynamic_gather_v1 dynamic_gather_v2",
     "offset_dims collapsed_slice_dims start_index_map index_vector_dim "
     "indices_are_sorted"},
    {"gather_v2 dynamic_gather_v2",
     "operand_batching_dims start_indices_batching_dims"},
    {"pad_v1", "edge_padding_low edge_padding_high interior_padding"},
    {"reduce_v1 reverse_v1", "dimensions"},
    {"reduce_precision_v1", "exponent_bits mantissa_bits"},
    {"reduce_window_v1 select_and_scatter_v1",
     "window_dimensions window_strides"},
    {"reduce_window_v1", "base_dilations window_dilations"},
    {"scatter_v1 scatter_v2",
     "update_window_dims inserted_window_dims scatter_dims_to_operand_dims "
     "index_vector_dim indices_are_sorted unique_indices"},
    {"scatter_v2", "input_batching_dims scatter_indices_batching_dims"},
    {"slice_v1", "start_indices limit_indices strides"},
    {"sort_v1", "is_stable"},
    {"transpose_v1", "permutation"},
    {"triangular_solve_v1", "left_side lower unit_diagonal transpose_a"}};

} // namespace

const llvm::StringMap<std::vector<llvm::StringRef>> &knownOps() {
  static const auto known = [] {
    llvm::StringMap<std::vector<llvm::StringRef>> ops;
    for (auto [names, attributes] : kRows)
      for (llvm::StringRef name : llvm::split(names, ' ')) {
        std::vector<llvm::StringRef> &all = ops["vhlo." + name.str()];
        llvm::append_range(all, llvm::split(attributes, ' '));
        llvm::sort(all);
      }
    return ops;
  }();
  return known;
}

} // namespace kiln::lowering::hlo
