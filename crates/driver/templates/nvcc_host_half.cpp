
// The descriptor is declared above.
#define LANECOUNT_DESCRIPTOR(name)
${header}
