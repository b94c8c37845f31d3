package facts

import "strings"

func networkAPIs() map[string]api {
	return map[string]api{
		"fetch urlopen request post put patch head axios got downloadstring downloaddata uploadstring uploaddata getstringasync": httpCall,
		"get": func(c *apiCall) (object, bool) {
			if c.on("environ") {
				return object{value: c.variable(c.arg(0).text)}, true
			}
			return httpCall(c)
		},
		"delete": func(c *apiCall) (object, bool) {
			if c.on("file directory") {
				c.delete(c.program.name, c.arg(0).text, c.on("directory"))
			}
			return httpCall(c)
		},
		"items": only("environ", gives(func(c *apiCall) value { return c.environment() })),
		"urlretrieve downloadfile": does(func(c *apiCall) {
			c.write(c.program.name, c.arg(1).text, c.fetch(outgoing{address: c.arg(0)}), false)
		}),
		"uploadfile": gives(func(c *apiCall) value {
			return c.fetch(outgoing{address: c.arg(0), body: c.read(c.arg(len(c.args) - 1).text)})
		}),
		"connect create_connection createconnection fsockopen inet_aton httpconnection httpsconnection smtp smtp_ssl new": connect,
		"gethostbyname getaddrinfo lookup resolve4 resolvetxt": only("socket dns", gives(func(c *apiCall) value {
			return c.fetch(outgoing{address: c.arg(0), body: c.arg(0).as("")})
		})),
		"write writelines end send sendall sendto sendmail pipe": send,
	}
}

func (c *apiCall) fetch(o outgoing) value {
	o.program, c.peer = c.program.name, literal(o.address.text)
	return c.request(o)
}

// httpCall takes the first argument that is a URL for the address, and the
// others for what is sent.
func httpCall(c *apiCall) (object, bool) {
	method, _ := field(c.args, "method")
	o := outgoing{method: method.text}
	if c.name == "delete" {
		o.method = c.name
	}
	if host, ok := field(c.args, "hostname host"); ok && c.on("http https") {
		o.address = host.value
	}
	for i, arg := range c.args {
		unknownAddress := i == 0 && len(arg.items) == 0 && (c.name == "fetch" && c.qualifier == "" || c.on("requests httpx axios"))
		if o.address.text == "" && (isURL(arg.text) || unknownAddress && c.name != "request") {
			o.address = arg.value
			continue
		}
		parts := []object{arg}
		if arg.key == "" && len(arg.items) > 0 {
			parts = arg.items
		}
		for _, part := range parts {
			o.add(part)
		}
	}
	if _, built := c.arg(0).origin(Network); o.address.text == "" && built && c.name == "urlopen" && len(c.args) == 1 {
		return at(c.args, 0), true // of a Request, which was recorded when it was built
	}
	if o.address.text == "" && (c.name == "request" || c.name == "urlopen") {
		o.address = c.peer
	}
	if o.address.text == "" {
		return object{}, false
	}
	return object{value: c.fetch(o)}, true
}

func (o *outgoing) add(part object) {
	switch {
	case part.key == "auth":
		o.auth = concat(o.auth, part.value)
	case part.key != "headers":
		o.body = join([]value{o.body, part.value}, "\n")
	case len(part.items) == 0:
		o.auth = concat(o.auth, part.value)
	default:
		for _, header := range part.items {
			o.addHeaders([]value{header.as(header.key + ":" + header.text)})
		}
	}
}

func connect(c *apiCall) (object, bool) {
	switch {
	case c.on("sqlite3"):
		return object{value: c.read(c.arg(0).text)}, true
	case c.name == "new" && !c.on("tcpsocket"):
		return object{}, false
	}
	// The host is the first part that is not a port: Python and Node differ in the order.
	for _, part := range join(values(c.args), "\n").lines() {
		if strings.Trim(part.text, "0123456789") != "" {
			if !strings.Contains(part.text, ".") || strings.ContainsAny(part.text, "/ ") {
				break
			}
			c.socket = !strings.HasPrefix(c.name, "http")
			return object{value: c.fetch(outgoing{address: part})}, true
		}
	}
	return object{}, false
}

// send writes to a file, to the output, or else to the last connection.
func send(c *apiCall) (object, bool) {
	data, to := join(values(c.args), "\n"), c.receiver
	if c.name == "pipe" {
		data, to = c.receiver.value, at(c.args, 0)
	}
	_, connected := to.origin(Network)
	switch {
	case to.writeTo != "":
		c.write(c.program.name, to.writeTo, data, true)
	case c.on("stdout stderr"):
		c.printed = append(c.printed, data)
	case connected || c.peer.text != "" && strings.HasPrefix(c.name, "send"):
		c.request(outgoing{program: c.program.name, address: c.peer, body: data})
	default:
		return object{}, false
	}
	return to, true
}
