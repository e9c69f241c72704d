package machine

var libraries = []string{
	"/lib", "/lib64", "/usr/lib", "/usr/lib64", "/etc/ld.so.cache", "/nix/store",
	"/System/Library", "/System/Volumes/Preboot/Cryptexes",
	"/opt/homebrew/Cellar", "/opt/homebrew/opt", "/usr/local/Cellar", "/usr/local/opt",
}

// system names parts of /etc one by one, since the rest holds credentials that root can read.
var system = []string{
	"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store", "/home/linuxbrew/.linuxbrew",
	"/etc/alternatives", "/etc/ld.so.cache", "/etc/ld.so.conf", "/etc/ld.so.conf.d",
	"/etc/passwd", "/etc/group", "/etc/hosts", "/etc/nsswitch.conf", "/etc/services", "/etc/protocols",
	"/etc/localtime", "/etc/timezone", "/etc/os-release", "/etc/debian_version", "/etc/mime.types", "/etc/fonts",
	"/etc/ssl/certs", "/etc/ssl/cert.pem", "/etc/ssl/openssl.cnf", "/etc/ca-certificates",
	"/etc/pki/tls/certs", "/etc/pki/tls/cert.pem", "/etc/pki/tls/openssl.cnf", "/etc/pki/ca-trust", "/etc/pki/java", "/etc/crypto-policies",
	"/etc/java", "/etc/java-*", "/etc/maven/m2.conf", "/etc/maven/logging", "/etc/python3*", "/etc/perl",

	// On macOS, all of /System would include the data volume, and so the home folder.
	"/System/Library", "/System/Cryptexes", "/System/Volumes/Preboot/Cryptexes",
	"/Library/Apple", "/Library/Developer", "/Library/Frameworks", "/Library/Java", "/Library/Perl",
	"/Library/Preferences/com.apple.dt.Xcode.plist", "/Applications/Xcode*.app", "/opt/homebrew", "/opt/local",
	"/private/etc/hosts", "/private/etc/passwd", "/private/etc/group", "/private/etc/services", "/private/etc/protocols",
	"/private/etc/localtime", "/private/etc/ssl/cert.pem", "/private/etc/ssl/openssl.cnf",
	"/private/var/select", "/private/var/db/timezone", "/private/var/db/xcode_select_link",
}

// systemPrefixes are where package managers install. Each has an etc and a var for the services among that.
var systemPrefixes = []string{"/usr", "/usr/local", "/opt/homebrew", "/opt/local", "/home/linuxbrew/.linuxbrew"}

// publicEtc is what programs need of such an etc.
var publicEtc = []string{"ca-certificates", "openssl*", "fonts", "clang", "bash_completion.d", "profile.d"}
