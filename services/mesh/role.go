package mesh

import (
	"fmt"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// Role is one of the seven services.
type Role string

// The roles.
const (
	Gateway      Role = "gateway"
	Orchestrator Role = "orchestrator"
	Generator    Role = "generator"
	Sandbox      Role = "sandbox"
	Verifier     Role = "verifier"
	Judge        Role = "judge"
	Evidence     Role = "evidence"
)

// Services lists the roles that serve gRPC. Each comes before those that it calls.
func Services() []Role {
	return []Role{Orchestrator, Generator, Verifier, Sandbox, Judge, Evidence}
}

// Roles lists all seven.
func Roles() []Role { return append([]Role{Gateway}, Services()...) }

// ParseRoles reads names of roles, each alone or with commas between. None means all.
func ParseRoles(args []string) ([]Role, error) {
	var roles []Role
	for _, name := range strings.FieldsFunc(strings.ToLower(strings.Join(args, ",")), func(r rune) bool { return r == ',' }) {
		if name == "all" {
			return Roles(), nil
		}
		if !slices.Contains(Roles(), Role(name)) {
			return nil, status.Errorf(codes.InvalidArgument, "%q is not a role; the roles are %v", name, Roles())
		}
		roles = append(roles, Role(name))
	}
	if len(roles) == 0 {
		return Roles(), nil
	}
	return slices.DeleteFunc(Roles(), func(r Role) bool { return !slices.Contains(roles, r) }), nil
}

// DefaultAddress is where a role listens and is looked for unless told otherwise, so that seven
// processes on one machine need no settings.
func (r Role) DefaultAddress() string {
	if r == Gateway {
		return "127.0.0.1:8000"
	}
	return fmt.Sprintf("127.0.0.1:%d", 9000+slices.Index(Services(), r))
}
