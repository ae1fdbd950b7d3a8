package host

// A Model says how a host presents tools and results to its model.
type Model struct {
	// Defers marks a host that sends definitions only when they are needed.
	Defers bool
}

var (
	neocodeModel = Model{}
	claudeModel  = Model{Defers: true}
	codexModel   = Model{Defers: true}
	dockerModel  = Model{}
)
