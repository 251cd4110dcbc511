// Steps of gradient descent on a whole variable.

include "dialects/tf/Optimizer.td"

defm ApplyGradientDescent : TF_Optimizer<"A step of gradient descent",
  ["var"], ["alpha", "delta"]>;

defm ApplyMomentum : TF_Optimizer<"A step with momentum",
  ["var", "accum"], ["lr", "grad", "momentum"], Nesterov>;
defm ApplyKerasMomentum : TF_ResourceOptimizer<
  "A step with momentum that includes the learning rate",
  ["var", "accum"], ["lr", "grad", "momentum"], Nesterov>;

defm ApplyAdagrad : TF_Optimizer<"A step of Adagrad",
  ["var", "accum"], ["lr", "grad"], UpdateSlots>;
defm ApplyAdagradV2 : TF_Optimizer<"A step of Adagrad, with an epsilon",
  ["var", "accum"], ["lr", "epsilon", "grad"], UpdateSlots>;

defm ApplyAdadelta : TF_Optimizer<"A step of Adadelta",
  ["var", "accum", "accum_update"], ["lr", "rho", "epsilon", "grad"]>;

defm ApplyRMSProp : TF_Optimizer<"A step of RMSProp",
  ["var", "ms", "mom"], ["lr", "rho", "momentum", "epsilon", "grad"]>;
defm ApplyCenteredRMSProp : TF_Optimizer<"A step of centred RMSProp",
  ["var", "mg", "ms", "mom"], ["lr", "rho", "momentum", "epsilon", "grad"]>;

defvar AdamTensors =
  ["beta1_power", "beta2_power", "lr", "beta1", "beta2", "epsilon", "grad"];

defm ApplyAdam : TF_Optimizer<"A step of Adam",
  ["var", "m", "v"], AdamTensors, Nesterov>;
defm ApplyAdamWithAmsgrad : TF_ResourceOptimizer<"A step of AMSGrad",
  ["var", "m", "v", "vhat"], AdamTensors>;
defm ApplyAdaMax : TF_Optimizer<"A step of AdaMax", ["var", "m", "v"],
  ["beta1_power", "lr", "beta1", "beta2", "epsilon", "grad"]>;

defm ApplyFtrl : TF_Optimizer<"A step of FTRL-Proximal",
  ["var", "accum", "linear"], ["grad", "lr", "l1", "l2", "lr_power"],
  FtrlAttributes>;
defm ApplyFtrlV2 : TF_Optimizer<"A step of FTRL-Proximal, with shrinkage",
  ["var", "accum", "linear"],
  ["grad", "lr", "l1", "l2", "l2_shrinkage", "lr_power"], FtrlAttributes>;

defm ApplyProximalGradientDescent : TF_Optimizer<
  "A step of gradient descent, with L1 and L2 penalties",
  ["var"], ["alpha", "l1", "l2", "delta"]>;
defm ApplyProximalAdagrad : TF_Optimizer<"A step of Adagrad, with L1 and L2 penalties",
  ["var", "accum"], ["lr", "l1", "l2", "grad"]>;
defm ApplyAdagradDA : TF_Optimizer<"A step of Adagrad with dual averaging",
  DualAverages, ["grad", "lr", "l1", "l2", "global_step"]>;

defm ApplyAddSign : TF_Optimizer<"A step of AddSign",
  ["var", "m"], ["lr", "alpha", "sign_decay", "beta", "grad"]>;
defm ApplyPowerSign : TF_Optimizer<"A step of PowerSign",
  ["var", "m"], ["lr", "logbase", "sign_decay", "beta", "grad"]>;
