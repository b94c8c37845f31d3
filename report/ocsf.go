package report

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/netip"
	"regexp"
	"strings"
	"time"

	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/analyze/output"
	"github.com/locard-dfir/locard/internal/safetext"
)

// The numbers that the Open Cybersecurity Schema Framework gives to what an alert says.
const (
	ocsfVersion          = "1.2.0"
	ocsfFindings         = 2
	ocsfDetectionFinding = 2004
	ocsfCreate           = 1
	ocsfUpdate           = 2
	ocsfStatusNew        = 1
	ocsfRule             = 1
	ocsfUnknownDevice    = 0
)

var ocsfSeverities = map[analyze.Severity]ocsfEnum{analyze.Low: {2, "Low"}, analyze.Medium: {3, "Medium"}, analyze.High: {4, "High"}}

type ocsfEnum struct {
	id   int
	name string
}

// An alert is an OCSF Detection Finding.
type alert struct {
	ActivityID   int    `json:"activity_id"`
	ActivityName string `json:"activity_name"`
	CategoryUID  int    `json:"category_uid"`
	CategoryName string `json:"category_name"`
	ClassUID     int    `json:"class_uid"`
	ClassName    string `json:"class_name"`
	TypeUID      int    `json:"type_uid"`
	SeverityID   int    `json:"severity_id"`
	Severity     string `json:"severity"`
	StatusID     int    `json:"status_id"`
	Status       string `json:"status"`
	Time         int64  `json:"time"`
	Message      string `json:"message"`

	Metadata    alertMetadata     `json:"metadata"`
	Device      alertDevice       `json:"device"`
	FindingInfo alertFinding      `json:"finding_info"`
	Observables []alertObservable `json:"observables,omitempty"`
	Unmapped    alertDetails      `json:"unmapped"`
}

type alertMetadata struct {
	Version  string   `json:"version"`
	Profiles []string `json:"profiles"`
	Product  struct {
		Name   string `json:"name"`
		Vendor string `json:"vendor_name"`
	} `json:"product"`
	// UID is the same for an alert that is sent twice, and another for an escalation.
	UID            string `json:"uid"`
	CorrelationUID string `json:"correlation_uid,omitempty"`
}

type alertDevice struct {
	TypeID   int    `json:"type_id"`
	Name     string `json:"name"`
	Hostname string `json:"hostname,omitempty"`
	UID      string `json:"uid"`
}

type alertFinding struct {
	UID       string   `json:"uid"`
	Title     string   `json:"title"`
	Desc      string   `json:"desc,omitempty"`
	Types     []string `json:"types"`
	FirstSeen int64    `json:"first_seen_time,omitempty"`
	LastSeen  int64    `json:"last_seen_time,omitempty"`
	Analytic  struct {
		TypeID int    `json:"type_id"`
		Name   string `json:"name"`
	} `json:"analytic"`
	Attacks []alertAttack `json:"attacks,omitempty"`
}

type alertAttack struct {
	Technique struct {
		UID string `json:"uid"`
	} `json:"technique"`
}

type alertObservable struct {
	Name   string `json:"name"`
	TypeID int    `json:"type_id"`
	Value  string `json:"value"`
}

// alertDetails are what OCSF has no attribute for.
type alertDetails struct {
	Host      string        `json:"host"`
	FindingID string        `json:"finding_id"`
	Incident  string        `json:"incident,omitempty"`
	Status    output.Status `json:"status"`
	Agent     string        `json:"agent,omitempty"`
	SessionID string        `json:"session_id,omitempty"`
	Evidence  string        `json:"evidence,omitempty"`
	Citation  string        `json:"citation,omitempty"`
	Head      string        `json:"head"`
	damage
}

// writeAlerts writes the findings that are new or escalated.
func (r *Report) writeAlerts(_ context.Context, w io.Writer) error {
	for _, f := range r.Result.Findings {
		if f.Status == output.Seen || f.Suppressed != "" {
			continue
		}
		if err := safetext.WriteJSON(w, r.alertOf(f), ""); err != nil {
			return err
		}
	}
	return nil
}

// idOnHost makes an id that no other host has. Two hosts can hold the very same finding, and even have one name.
func (r *Report) idOnHost(parts ...string) string {
	sum := sha256.Sum256([]byte(r.Verdict.CaseID + "\n" + r.Result.Summary.Host + "\n" + strings.Join(parts, "\n")))
	return fmt.Sprintf("%x", sum[:16])
}

func milliseconds(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMilli()
}

func (r *Report) alertOf(f *analyze.Finding) alert {
	summary := &r.Result.Summary
	activity := ocsfEnum{ocsfCreate, "Create"}
	if f.Status == output.Escalated {
		activity = ocsfEnum{ocsfUpdate, "Update"}
	}
	severity := ocsfSeverities[f.Severity]
	a := alert{
		ActivityID: activity.id, ActivityName: activity.name,
		CategoryUID: ocsfFindings, CategoryName: "Findings",
		ClassUID: ocsfDetectionFinding, ClassName: "Detection Finding",
		TypeUID:    ocsfDetectionFinding*100 + activity.id,
		SeverityID: severity.id, Severity: severity.name,
		StatusID: ocsfStatusNew, Status: "New",
		Time:        milliseconds(cmp.Or(f.Time, summary.LastAcquired)),
		Message:     f.Title,
		Device:      alertDevice{TypeID: ocsfUnknownDevice, Name: summary.Host, UID: r.Verdict.CaseID},
		FindingInfo: r.alertFindingOf(f),
		Unmapped: alertDetails{
			Host: summary.Host, FindingID: f.ID, Incident: f.Incident, Status: f.Status, Agent: f.Agent,
			SessionID: f.SessionID, Evidence: f.Evidence, Head: summary.Head, damage: r.damage(),
		},
	}
	if hostName.MatchString(summary.Host) {
		a.Device.Hostname = summary.Host
	}
	if len(f.Citations) > 0 {
		a.Unmapped.Citation = f.Citations[0].String()
	}
	a.Metadata = alertMetadata{Version: ocsfVersion, Profiles: []string{"host"}, UID: r.idOnHost(f.ID, f.Severity.String(), f.Substance)}
	a.Metadata.Product.Name, a.Metadata.Product.Vendor = "Locard", "Locard"
	if f.Incident != "" {
		a.Metadata.CorrelationUID = r.idOnHost(f.Incident)
	}
	for _, indicator := range f.Indicators {
		a.Observables = append(a.Observables, alertObservable{"unmapped.evidence", observableType(indicator), indicator.Value})
	}
	return a
}

// hostName is what the schema allows in a device's hostname. A responder can give a host any name.
var hostName = regexp.MustCompile(`^([a-zA-Z0-9]([a-zA-Z0-9-]*[a-zA-Z0-9])?\.)*[a-zA-Z0-9]([a-zA-Z0-9-]*[a-zA-Z0-9])?$`)

func (r *Report) alertFindingOf(f *analyze.Finding) alertFinding {
	info := alertFinding{
		UID: r.idOnHost(f.ID), Title: f.Title, Desc: f.Detail, Types: []string{f.Detector},
		FirstSeen: milliseconds(f.Time), LastSeen: milliseconds(cmp.Or(f.LastTime, f.Time)),
	}
	info.Analytic.TypeID, info.Analytic.Name = ocsfRule, f.Detector
	for _, technique := range f.Techniques {
		var attack alertAttack
		attack.Technique.UID = technique
		info.Attacks = append(info.Attacks, attack)
	}
	return info
}

func observableType(indicator output.FindingIndicator) int {
	const hostname, address, email, url, unknown = 1, 2, 5, 6, 0
	switch indicator.Type {
	case "host":
		if _, err := netip.ParseAddr(indicator.Value); err == nil {
			return address
		}
		return hostname
	case "url":
		return url
	case "email":
		return email
	}
	return unknown
}
