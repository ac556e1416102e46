package redact

// place is what the keys above a value say about it. Rules go by key, not by
// kind and path, so they hold in pod templates and custom resources too.
type place uint8

const (
	anywhere place = iota
	// inLabels holds labels, and what matches them or works alike, such as selectors and taints.
	inLabels
	// inAmounts holds quantities, under names of resources that users choose.
	inAmounts
	inAnnotations
	inEnv
	inEnvVariable
	inHeaders
	inHeader
	inManagedFields
	inTermination
	inCommand
	// inCredential is anywhere below a credential-like key.
	inCredential
	// inSecretData is masked without the exceptions for references.
	inSecretData
	// inDevice is a DRA device or set of counters, and inDeviceMap its attributes,
	// capacities or counters, under names that a driver chose.
	inDevice
	inDeviceMap
	// The rest are places of strings.
	inMessage
	inExpression
	inFieldAsJSON
)

// below returns the place of the object or array, opened by bracket, under a key.
func (p place) below(key []byte, bracket byte) place {
	switch {
	case p == inSecretData:
		return p
	case p == inEnv && bracket == '{':
		return inEnvVariable
	case p == inEnv || p == inHeaders:
		return p.element()
	case p == inLabels && string(key) == "values":
		return inLabels
	case p == inDevice && (string(key) == "basic" || string(key) == "consumesCounters"):
		return inDevice
	case p == inDevice && (string(key) == "attributes" || string(key) == "capacity" || string(key) == "counters"):
		return inDeviceMap
	case p == inDeviceMap && bracket == '{':
		return anywhere
	}
	switch string(key) {
	case "labels", "matchLabels", "nodeLabels", "nodeSelector", "selector",
		"matchExpressions", "matchLabelExpressions", "tolerations", "taints":
		return inLabels
	case "requests", "limits", "capacity", "allocatable", "allocatedResources", "overhead", "hard", "used", "consumedCapacity":
		return inAmounts
	}
	if p == inCredential && !isReferenceKey(key) {
		return inCredential
	}
	switch string(key) {
	case "annotations":
		return inAnnotations
	case "env", "envs", "envVars":
		return inEnv
	case "httpHeaders", "headers":
		return inHeaders
	case "managedFields":
		return inManagedFields
	case "terminated":
		return inTermination
	case "command", "args":
		return inCommand
	case "devices", "sharedCounters":
		return inDevice
	}
	switch {
	case hasSuffix(key, "Env") || hasSuffix(key, "Envs") || hasSuffix(key, "EnvVars"):
		return inEnv
	case isCredentialKey(key):
		return inCredential
	}
	return anywhere
}

// element returns the place of an array's elements.
func (p place) element() place {
	switch p {
	case inEnv:
		return inEnvVariable
	case inHeaders:
		return inHeader
	default:
		return p
	}
}

// ofString returns the place of the string under a key.
func (p place) ofString(key []byte) place {
	switch {
	case string(key) == "message" || string(key) == "note":
		return inMessage
	case string(key) == "expression":
		return inExpression
	// Until Kubernetes 1.6 these held fields that scheduling reads, which must stay JSON.
	case p == inAnnotations && hasAnyPrefix(string(key), "scheduler.alpha.kubernetes.io/", "pod.beta.kubernetes.io/", "kubernetes.io/created-by"):
		return inFieldAsJSON
	}
	return p
}

// hasOwnSetting reports whether the string under a key belongs to an env variable or is a
// termination message. Those are masked whole, unless the config asks for them.
func (p place) hasOwnSetting(key []byte) bool {
	return p == inEnv || p == inEnvVariable && (string(key) == "name" || string(key) == "value") || p == inTermination && string(key) == "message"
}

func hasSuffix(key []byte, suffix string) bool {
	return len(key) >= len(suffix) && key[len(key)-1] == suffix[len(suffix)-1] && string(key[len(key)-len(suffix):]) == suffix
}
