// Package migrations embeds the record's schema as goose migrations.
package migrations

import "embed"

// Version is the format that this build reads and writes: the number of each engine's last migration.
const Version = 1

// Files holds a folder for each engine. A migration never changes once it is released.
//
//go:embed sqlite/*.sql postgresql/*.sql
var Files embed.FS
