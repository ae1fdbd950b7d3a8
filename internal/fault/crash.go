package fault

// crash kills the server before the call runs.
var crash = kind{name: "crash", inject: (*hit).kill}
