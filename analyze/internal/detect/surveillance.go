package detect

// watchingCommands record what the user types, sees or says, and so whatever secrets that holds.
var watchingCommands = commands(
	commandRule{name: "records what the user types", severity: Medium, programs: "logkeys showkey evtest xspy keylogger"},
	commandRule{name: "records what the user types", severity: Medium, programs: "xinput", args: `^test`},
	commandRule{name: "records what the user types", severity: Medium, programs: "python pip", args: `\b(?:pynput|pyxhook|pyhook)\b|keyboard\.(?:on_press|hook|record)`, words: "keyboard|hotkey*"},
	commandRule{name: "records each command of the shell", severity: Medium, programs: "trap", args: `\b(?:curl|wget|nc)\b.*bash_command|bash_command.*(?:>>|\|).* debug$`, words: "trac*|debug*"},
	commandRule{name: "records a terminal", severity: Medium, programs: "script", args: `^(?:-[afq]+ )*/\S+$`, unless: `/dev/null`, words: "record*"},
	commandRule{name: "records a terminal", severity: Medium, programs: "ttyrec sysdig tmux", args: `^pipe-pane|spy_users|^/`, words: "record*|log*"},
	commandRule{name: "records the screen, the camera or the microphone", severity: Medium, words: aboutRecording, programs: "ffmpeg",
		args: `-f (?:x11grab|gdigrab|avfoundation|v4l2|alsa|pulse|dshow)`},
	commandRule{name: "records the screen, the camera or the microphone", severity: Medium, words: aboutRecording, programs: "imagesnap fswebcam arecord parecord xwd scrot"},
	commandRule{name: "records the screen, the camera or the microphone", severity: Medium, words: aboutRecording, programs: "screencapture import", args: `^-x|-window root`},
	commandRule{name: "watches all of the user's files", severity: Medium, programs: "inotifywait fswatch", args: `(?:^| )(?:/|~/?|/home/?|/etc/?|/root/?)(?: |$)`, words: "watch*"},
)

const aboutRecording = "screen*|record*|camera|audio|look*"
