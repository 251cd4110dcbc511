// Steps of gradient descent on the rows of a variable that `indices` names.

include "dialects/tf/Optimizer.td"

defm SparseApplyMomentum : TF_Optimizer<"`ApplyMomentum`, on some rows",
  ["var", "accum"], ["lr", "grad", "indices", "momentum"], Nesterov>;
defm SparseApplyKerasMomentum : TF_ResourceOptimizer<
  "`ResourceApplyKerasMomentum`, on some rows",
  ["var", "accum"], ["lr", "grad", "indices", "momentum"], Nesterov>;

defm SparseApplyAdagrad : TF_Optimizer<"`ApplyAdagrad`, on some rows",
  ["var", "accum"], ["lr", "grad", "indices"], UpdateSlots>;
defm SparseApplyAdagradV2 : TF_Optimizer<"`ApplyAdagradV2`, on some rows",
  ["var", "accum"], ["lr", "epsilon", "grad", "indices"], UpdateSlots>;

defm SparseApplyAdadelta : TF_Optimizer<"`ApplyAdadelta`, on some rows",
  ["var", "accum", "accum_update"], ["lr", "rho", "epsilon", "grad", "indices"]>;

defvar RMSPropTensors = ["lr", "rho", "momentum", "epsilon", "grad", "indices"];

defm SparseApplyRMSProp : TF_Optimizer<"`ApplyRMSProp`, on some rows",
  ["var", "ms", "mom"], RMSPropTensors>;
defm SparseApplyCenteredRMSProp : TF_Optimizer<
  "`ApplyCenteredRMSProp`, on some rows", ["var", "mg", "ms", "mom"],
  RMSPropTensors>;

defm SparseApplyFtrl : TF_Optimizer<"`ApplyFtrl`, on some rows",
  ["var", "accum", "linear"], ["grad", "indices", "lr", "l1", "l2", "lr_power"],
  FtrlAttributes>;
defm SparseApplyFtrlV2 : TF_Optimizer<"`ApplyFtrlV2`, on some rows",
  ["var", "accum", "linear"],
  ["grad", "indices", "lr", "l1", "l2", "l2_shrinkage", "lr_power"], FtrlAttributes>;

defm SparseApplyProximalGradientDescent : TF_Optimizer<
  "`ApplyProximalGradientDescent`, on some rows",
  ["var"], ["alpha", "l1", "l2", "grad", "indices"]>;
defm SparseApplyProximalAdagrad : TF_Optimizer<"`ApplyProximalAdagrad`, on some rows",
  ["var", "accum"], ["lr", "l1", "l2", "grad", "indices"]>;
defm SparseApplyAdagradDA : TF_Optimizer<"`ApplyAdagradDA`, on some rows",
  DualAverages, ["grad", "indices", "lr", "l1", "l2", "global_step"]>;
