kiln_add_library(KilnPipelines Driver.cpp Pipelines.cpp RunPasses.cpp
  LINK KilnCodegen KilnImport KilnLowering KilnTransforms)
