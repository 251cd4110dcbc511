// Resizing, warping and colour. Images are [batch, height, width, channels].

include "dialects/tf/TFBase.td"

def CropMethod : OneOfOr<["bilinear", "nearest"], "bilinear">;
def Interpolation : OneOf<["NEAREST", "BILINEAR"]>;
def FillMode : OneOfOr<["CONSTANT", "REFLECT", "WRAP", "NEAREST"], "CONSTANT">;

defvar Alignment = (ins Flag<>:$align_corners, Flag<>:$half_pixel_centers);

class TF_Resize<string name, string brief, dag more, Of t = FloatTensor>
  : TF_Op<name, brief, !con((ins RealT:$images, Int32Tensor:$size), more),
          (outs t:$resized_images)>;

def ResizeNearestNeighborOp : TF_Resize<"ResizeNearestNeighbor",
  "Resizes by taking the nearest pixel", Alignment, RealT>;
def ResizeBilinearOp : TF_Resize<"ResizeBilinear",
  "Resizes by linear interpolation", Alignment>;
def ResizeBicubicOp : TF_Resize<"ResizeBicubic",
  "Resizes by cubic interpolation", Alignment>;
def ResizeAreaOp : TF_Resize<"ResizeArea",
  "Resizes by averaging the area that each pixel covers",
  (ins Flag<>:$align_corners)>;

defvar Filtering = (ins FloatTensor:$scale, FloatTensor:$translation,
                        StringOr<"lanczos3">:$kernel_type,
                        Flag<"true">:$antialias);
def ScaleAndTranslateOp : TF_Resize<"ScaleAndTranslate",
  "Resamples with a named filter", Filtering>;

class TF_ResizeGradient<string of, dag more, Of given = FloatTensor>
  : TF_Op<of # "Grad", "The gradient of `" # of # "`",
          !con((ins given:$grads, FloatT:$original_image), more),
          (outs FloatT:$output)>;

def ResizeBilinearGradOp : TF_ResizeGradient<"ResizeBilinear", Alignment>;
def ResizeBicubicGradOp : TF_ResizeGradient<"ResizeBicubic", Alignment>;
def ScaleAndTranslateGradOp : TF_ResizeGradient<"ScaleAndTranslate", Filtering, FloatT>;
def ResizeNearestNeighborGradOp : TF_Op<"ResizeNearestNeighborGrad",
  "The gradient of `ResizeNearestNeighbor`",
  !con((ins RealT:$grads, Int32Tensor:$size), Alignment), (outs RealT:$output)>;

def CropAndResizeOp : TF_Op<"CropAndResize", "Resizes the inside of each box",
  (ins RealT:$image, FloatTensor:$boxes, Int32Tensor:$box_ind,
       Int32Tensor:$crop_size, CropMethod:$method,
       FloatOr<"0.0f">:$extrapolation_value),
  (outs FloatTensor:$crops)>;

def Warped : Of<"dtype", Reals>;
class TF_Projective<string name, dag more> : TF_Op<name,
  "Samples each image through a projective transform",
  !con((ins Warped:$images, FloatTensor:$transforms, Int32Tensor:$output_shape),
       more, (ins Interpolation:$interpolation, FillMode:$fill_mode)),
  (outs Warped:$transformed_images)>;

def ImageProjectiveTransformV2Op
  : TF_Projective<"ImageProjectiveTransformV2", (ins)>;
def ImageProjectiveTransformV3Op
  : TF_Projective<"ImageProjectiveTransformV3", (ins FloatTensor:$fill_value)>;

def Colored : Of<"T", Floats, "float32">;
class TF_Color<string name, string brief, dag more = (ins)>
  : TF_Op<name, brief, !con((ins Colored:$images), more),
          (outs Colored:$output)>;

def RGBToHSVOp : TF_Color<"RGBToHSV", "Converts to hue, saturation and value">;
def HSVToRGBOp : TF_Color<"HSVToRGB", "Converts to red, green and blue">;
def AdjustHueOp : TF_Color<"AdjustHue", "Turns the hue by a share of a circle",
  (ins FloatTensor:$delta)>;
def AdjustSaturationOp : TF_Color<"AdjustSaturation", "Scales the saturation",
  (ins FloatTensor:$scale)>;
def AdjustContrastv2Op : TF_Color<"AdjustContrastv2",
  "Scales each pixel's distance from the mean of its channel",
  (ins FloatTensor:$contrast_factor)>;
