<?xml version="1.0"?><rdf:SphericalVideo>
<GSpherical:CroppedAreaLeftPixels>10</GSpherical:CroppedAreaLeftPixels>
<GSpherical:CroppedAreaTopPixels>5</GSpherical:CroppedAreaTopPixels>
<GSpherical:CroppedAreaImageWidthPixels>64</GSpherical:CroppedAreaImageWidthPixels>
<GSpherical:CroppedAreaImageHeightPixels>48</GSpherical:CroppedAreaImageHeightPixels>
<GSpherical:FullPanoWidthPixels>200</GSpherical:FullPanoWidthPixels>
<GSpherical:FullPanoHeightPixels>100</GSpherical:FullPanoHeightPixels>
</rdf:SphericalVideo>
