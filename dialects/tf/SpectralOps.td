// Fourier transforms over the last one, two or three dimensions.

include "dialects/tf/TFBase.td"

defvar Spectrum = Of<"Tcomplex", AnyComplex, "complex64">;
defvar Samples = Of<"Treal", AnyTypeOf<[F32, F64]>, "float32">;

class TF_FFT<string name, string brief>
  : TF_Op<name, brief, (ins Spectrum:$input), (outs Spectrum:$output)>;

class TF_RealFFT<string name, string brief, Of from, Of to>
  : TF_Op<name, brief, (ins from:$input, Int32Tensor:$fft_length),
          (outs to:$output)>;

def FFTOp : TF_FFT<"FFT", "The Fourier transform">;
def IFFTOp : TF_FFT<"IFFT", "The inverse of `FFT`">;
def RFFTOp : TF_RealFFT<"RFFT", "`FFT` of real samples", Samples, Spectrum>;
def IRFFTOp : TF_RealFFT<"IRFFT", "The inverse of `RFFT`", Spectrum, Samples>;

def FFT2DOp : TF_FFT<"FFT2D", "The Fourier transform, in two dimensions">;
def IFFT2DOp : TF_FFT<"IFFT2D", "The inverse of `FFT2D`">;
def RFFT2DOp : TF_RealFFT<"RFFT2D", "`FFT2D` of real samples", Samples, Spectrum>;
def IRFFT2DOp : TF_RealFFT<"IRFFT2D", "The inverse of `RFFT2D`", Spectrum, Samples>;

def FFT3DOp : TF_FFT<"FFT3D", "The Fourier transform, in three dimensions">;
def IFFT3DOp : TF_FFT<"IFFT3D", "The inverse of `FFT3D`">;
def RFFT3DOp : TF_RealFFT<"RFFT3D", "`FFT3D` of real samples", Samples, Spectrum>;
def IRFFT3DOp : TF_RealFFT<"IRFFT3D", "The inverse of `RFFT3D`", Spectrum, Samples>;

def AudioSpectrogramOp : TF_Op<"AudioSpectrogram",
  "The magnitudes of the spectra of overlapping Hann windows",
  (ins FloatTensor:$input, I64Attr:$window_size, I64Attr:$stride,
       Flag<>:$magnitude_squared),
  (outs FloatTensor:$spectrogram)>;

def MfccOp : TF_Op<"Mfcc", "The mel-frequency cepstrum of a squared `AudioSpectrogram`",
  (ins FloatTensor:$spectrogram, Int32Tensor:$sample_rate,
       FloatOr<"4000.0f">:$upper_frequency_limit, FloatOr<"20.0f">:$lower_frequency_limit,
       IntOr<40>:$filterbank_channel_count, IntOr<13>:$dct_coefficient_count),
  (outs FloatTensor:$output)>;

def : HostCalls<>;
