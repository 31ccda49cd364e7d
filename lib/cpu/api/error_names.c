#include "cpu/api/api.h"

typedef struct {
  hipError_t code;
  const char *name, *text;
} ErrorName;

#define ERROR(code, text) {code, #code, text}
static const ErrorName errors[] = {
    ERROR(hipSuccess, "no error"),
    ERROR(hipErrorInvalidValue, "invalid argument"),
    ERROR(hipErrorOutOfMemory, "out of memory"),
    ERROR(hipErrorNotInitialized, "initialization error"),
    ERROR(hipErrorDeinitialized, "deinitialized"),
    ERROR(hipErrorProfilerDisabled, "profiler disabled"),
    ERROR(hipErrorProfilerNotInitialized, "profiler not initialized"),
    ERROR(hipErrorProfilerAlreadyStarted, "profiler already started"),
    ERROR(hipErrorProfilerAlreadyStopped, "profiler already stopped"),
    ERROR(hipErrorInvalidConfiguration, "invalid configuration argument"),
    ERROR(hipErrorInvalidPitchValue, "invalid pitch argument"),
    ERROR(hipErrorInvalidSymbol, "invalid device symbol"),
    ERROR(hipErrorInvalidDevicePointer, "invalid device pointer"),
    ERROR(hipErrorInvalidMemcpyDirection, "invalid copy direction for memcpy"),
    ERROR(hipErrorInsufficientDriver, "insufficient driver"),
    ERROR(hipErrorMissingConfiguration, "missing configuration"),
    ERROR(hipErrorPriorLaunchFailure, "prior launch failure"),
    ERROR(hipErrorInvalidDeviceFunction, "invalid device function"),
    ERROR(hipErrorNoDevice, "no ROCm-capable device is detected"),
    ERROR(hipErrorInvalidDevice, "invalid device ordinal"),
    ERROR(hipErrorInvalidImage, "device kernel image is invalid"),
    ERROR(hipErrorInvalidContext, "invalid device context"),
    ERROR(hipErrorContextAlreadyCurrent, "context already current"),
    ERROR(hipErrorMapFailed, "map failed"),
    ERROR(hipErrorUnmapFailed, "unmap failed"),
    ERROR(hipErrorArrayIsMapped, "array is mapped"),
    ERROR(hipErrorAlreadyMapped, "already mapped"),
    ERROR(hipErrorNoBinaryForGpu,
          "no kernel image is available for execution on the device"),
    ERROR(hipErrorAlreadyAcquired, "already acquired"),
    ERROR(hipErrorNotMapped, "not mapped"),
    ERROR(hipErrorNotMappedAsArray, "not mapped as array"),
    ERROR(hipErrorNotMappedAsPointer, "not mapped as pointer"),
    ERROR(hipErrorECCNotCorrectable, "uncorrectable ECC error"),
    ERROR(hipErrorUnsupportedLimit,
          "limit is not supported on this architecture"),
    ERROR(hipErrorContextAlreadyInUse, "context already in use"),
    ERROR(hipErrorPeerAccessUnsupported,
          "peer access is not supported between these two devices"),
    ERROR(hipErrorInvalidKernelFile, "invalid kernel file"),
    ERROR(hipErrorInvalidGraphicsContext, "invalid graphics context"),
    ERROR(hipErrorInvalidSource, "invalid source"),
    ERROR(hipErrorFileNotFound, "file not found"),
    ERROR(hipErrorSharedObjectSymbolNotFound, "shared object symbol not found"),
    ERROR(hipErrorSharedObjectInitFailed, "shared object init failed"),
    ERROR(hipErrorOperatingSystem, "operating system"),
    ERROR(hipErrorInvalidHandle, "invalid resource handle"),
    ERROR(hipErrorIllegalState,
          "the operation cannot be performed in the present state"),
    ERROR(hipErrorNotFound, "named symbol not found"),
    ERROR(hipErrorNotReady, "device not ready"),
    ERROR(hipErrorIllegalAddress, "an illegal memory access was encountered"),
    ERROR(hipErrorLaunchOutOfResources,
          "too many resources requested for launch"),
    ERROR(hipErrorLaunchTimeOut, "launch time out"),
    ERROR(hipErrorPeerAccessAlreadyEnabled, "peer access is already enabled"),
    ERROR(hipErrorPeerAccessNotEnabled, "peer access has not been enabled"),
    ERROR(hipErrorSetOnActiveProcess, "set on active process"),
    ERROR(hipErrorContextIsDestroyed, "context is destroyed"),
    ERROR(hipErrorAssert, "device-side assert triggered"),
    ERROR(hipErrorHostMemoryAlreadyRegistered,
          "part or all of the requested memory range is already mapped"),
    ERROR(hipErrorHostMemoryNotRegistered,
          "pointer does not correspond to a registered memory region"),
    ERROR(hipErrorLaunchFailure, "unspecified launch failure"),
    ERROR(hipErrorCooperativeLaunchTooLarge,
          "too many blocks in cooperative launch"),
    ERROR(hipErrorNotSupported, "operation not supported"),
    ERROR(hipErrorStreamCaptureUnsupported,
          "operation not permitted when stream is capturing"),
    ERROR(hipErrorStreamCaptureInvalidated,
          "operation failed due to a previous error during capture"),
    ERROR(hipErrorStreamCaptureMerge, "stream capture merge"),
    ERROR(hipErrorStreamCaptureUnmatched, "stream capture unmatched"),
    ERROR(hipErrorStreamCaptureUnjoined, "capturing stream has unjoined work"),
    ERROR(hipErrorStreamCaptureIsolation, "stream capture isolation"),
    ERROR(hipErrorStreamCaptureImplicit, "stream capture implicit"),
    ERROR(hipErrorCapturedEvent, "captured event"),
    ERROR(hipErrorStreamCaptureWrongThread, "stream capture wrong thread"),
    ERROR(hipErrorGraphExecUpdateFailure, "graph exec update failure"),
    ERROR(hipErrorInvalidChannelDescriptor, "invalid channel descriptor"),
    ERROR(hipErrorInvalidTexture, "invalid texture"),
    ERROR(hipErrorUnknown, "unknown error"),
    ERROR(hipErrorRuntimeMemory, "runtime memory"),
    ERROR(hipErrorRuntimeOther, "runtime other"),
};

static const ErrorName *find_error(hipError_t code) {
  acknowledge(code);
  for (size_t i = 0; i < COUNT_OF(errors); ++i)
    if (errors[i].code == code)
      return &errors[i];
  return NULL;
}

const char *hipGetErrorName(hipError_t code) {
  return (find_error(code) ?: find_error(hipErrorUnknown))->name;
}

const char *hipGetErrorString(hipError_t code) {
  return (find_error(code) ?: find_error(hipErrorUnknown))->text;
}

hipError_t hipDrvGetErrorName(hipError_t code, const char **name) {
  VALID(find_error(code));
  ANSWER(name, hipGetErrorName(code));
}

hipError_t hipDrvGetErrorString(hipError_t code, const char **text) {
  VALID(find_error(code));
  ANSWER(text, hipGetErrorString(code));
}
