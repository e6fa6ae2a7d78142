//! Built as an import library, for what the runtime calls and not every Windows toolchain has one for.
#![no_std]

#[link(name = "bcryptprimitives", kind = "raw-dylib")]
unsafe extern "system" {
    pub fn ProcessPrng();
}

#[link(name = "api-ms-win-core-synch-l1-2-0", kind = "raw-dylib")]
unsafe extern "system" {
    pub fn WaitOnAddress();
    pub fn WakeByAddressAll();
    pub fn WakeByAddressSingle();
}

#[link(name = "ntdll", kind = "raw-dylib")]
unsafe extern "system" {
    pub fn NtReadFile();
    pub fn NtWriteFile();
    pub fn RtlDllShutdownInProgress();
    pub fn RtlNtStatusToDosError();
}
