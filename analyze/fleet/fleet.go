// Package fleet is another name for github.com/locard-dfir/locard/fleet.
//
// Deprecated: import that package. This one goes on working, and gains nothing new.
package fleet

import (
	"context"

	"github.com/locard-dfir/locard/fleet"
)

// These are the types of the other package.
//
//nolint:revive // each has its comment where it is defined
type (
	Alarm        = fleet.Alarm
	Analysis     = fleet.Analysis
	Case         = fleet.Case
	Clock        = fleet.Clock
	Component    = fleet.Component
	Contacted    = fleet.Contacted
	Gone         = fleet.Gone
	Headline     = fleet.Headline
	Host         = fleet.Host
	Identity     = fleet.Identity
	MergeOptions = fleet.MergeOptions
	Options      = fleet.Options
	Outcome      = fleet.Outcome
	Remark       = fleet.Remark
	Renderer     = fleet.Renderer
	Report       = fleet.Report
	Settings     = fleet.Settings
	Shard        = fleet.Shard
	Shared       = fleet.Shared
	Sighting     = fleet.Sighting
)

// These are the constants of the other package.
const (
	Analyzed          = fleet.Analyzed
	Damaged           = fleet.Damaged
	Encrypted         = fleet.Encrypted
	UnknownFormat     = fleet.UnknownFormat
	Unreadable        = fleet.Unreadable
	NotExamined       = fleet.NotExamined
	DefaultQuietAfter = fleet.DefaultQuietAfter
	JSONName          = fleet.JSONName
	HTMLName          = fleet.HTMLName
)

// Run calls [fleet.Run].
func Run(ctx context.Context, sources []string, folder string, options Options) (*Report, error) {
	return fleet.Run(ctx, sources, folder, options)
}

// Merge calls [fleet.Merge].
func Merge(ctx context.Context, shardFolders []string, folder string, options MergeOptions) (*Report, error) {
	return fleet.Merge(ctx, shardFolders, folder, options)
}
