package analyze

import "github.com/locard-dfir/locard/analyze/internal/detect"

// A Detector says what one detector fires on.
type Detector = detect.Detector

// Detectors returns those of the rule files, if any, and then the built-in ones.
// An error in a rule file names its line.
func Detectors(ruleFiles ...string) ([]*Detector, error) {
	detectors, _, err := detect.Load(ruleFiles)
	return detectors, err
}
