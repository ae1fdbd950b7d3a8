package fault

// hang is a call that never runs and is never answered.
var hang = kind{name: "hang", inject: func(*hit) {}}
