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

// rulesDigest is the same for two lists of rule files only if they say the same.
func rulesDigest(ruleFiles []string) (string, error) {
	if len(ruleFiles) == 0 {
		return "", nil
	}
	_, rules, err := detect.Load(ruleFiles)
	if err != nil {
		return "", err
	}
	return rules.Digest, nil
}
