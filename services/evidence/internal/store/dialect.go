package store

import (
	"database/sql"
	"strconv"
	"strings"

	"github.com/pressly/goose/v3"

	"github.com/assay/assay/services/internal/database"
)

// dialect is all the SQL that differs between the engines. SQLite needs no locks of ours: it has
// one writer at a time.
type dialect struct {
	goose    goose.Dialect
	snapshot sql.IsolationLevel
	// tableExists is a query that takes a table's name.
	tableExists string
	// now is the database's clock, in microseconds.
	now string
	// position names the function that finds its second argument in its first.
	position string
	// forUpdate and forShare end a SELECT, and lock its rows until the transaction ends.
	forUpdate, forShare string
	// newestOfClasses selects the numbers of the newest runs in the classes named `wanted`, reading no
	// more of each class than it must. It is a format of a number to stay below, conditions and a limit.
	newestOfClasses string
	// lockKey makes transactions that pass the same text take turns.
	lockKey string
	// lockRecord keeps every other writer out.
	lockRecord string
	// resumeNumbers makes run numbers go on from the highest, after rows came with their own.
	resumeNumbers string
}

func dialectOf(engine database.Engine) dialect {
	if engine == database.SQLite {
		return dialect{
			goose:       goose.DialectSQLite3,
			tableExists: "SELECT EXISTS (SELECT 1 FROM sqlite_schema WHERE name = $1)",
			now:         "CAST(unixepoch('subsec') * 1000000 AS INTEGER)",
			position:    "instr",
			newestOfClasses: `SELECT number FROM runs INDEXED BY runs_by_class
				WHERE class IN (SELECT class FROM wanted) AND number < %[1]d %[2]s ORDER BY number DESC LIMIT %[3]d`,
		}
	}
	return dialect{
		goose:       goose.DialectPostgres,
		snapshot:    sql.LevelRepeatableRead,
		tableExists: "SELECT EXISTS (SELECT 1 FROM pg_tables WHERE schemaname = '" + database.Schema + "' AND tablename = $1)",
		now:         "CAST(extract(epoch FROM statement_timestamp()) * 1000000 AS bigint)",
		position:    "strpos",
		newestOfClasses: `SELECT number FROM wanted, LATERAL (
				SELECT number FROM runs WHERE class = wanted.class AND -number > -%[1]d %[2]s
				ORDER BY -number LIMIT %[3]d
			) AS newest ORDER BY number DESC LIMIT %[3]d`,
		forUpdate:     " FOR NO KEY UPDATE",
		forShare:      " FOR KEY SHARE",
		lockKey:       "SELECT pg_advisory_xact_lock(hashtextextended($1, 0))",
		lockRecord:    "LOCK TABLE runs, blobs, names IN EXCLUSIVE MODE",
		resumeNumbers: "SELECT setval(pg_get_serial_sequence('runs', 'number'), max(number)) FROM runs",
	}
}

// params collects a statement's arguments.
type params []any

// add returns the placeholders for values, separated by commas.
func (p *params) add(values ...any) string {
	marks := make([]string, len(values))
	for i, value := range values {
		*p = append(*p, value)
		marks[i] = "$" + strconv.Itoa(len(*p))
	}
	return strings.Join(marks, ", ")
}
